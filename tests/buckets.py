"""Google Cloud Storage on loopback, for gcsfs, Orbax and TensorStore alike."""

import functools
import http.server
import os
import threading
import uuid
from http import HTTPStatus

import pytest

PRIVATE_BUCKET = "private"
"""Refuses everybody, as a real bucket does a caller without credentials."""
OBJECTS_ONLY_BUCKET = "objects-only"
"""Hides its own description, as a real bucket does from the role Storage Object Admin."""


def _handler_class():
    """gcp-storage-emulator's handler, with the parts of the service that TensorStore needs and it lacks."""
    from gcp_storage_emulator import server
    from gcp_storage_emulator.handlers import objects

    one_at_a_time = threading.Lock()

    class Handler(server.RequestHandler):
        generation = None

        def do_GET(self):
            self.serve("GET")

        def do_POST(self):
            self.serve("POST")

        def do_DELETE(self):
            self.serve("DELETE")

        def do_PUT(self):
            self.serve("PUT")

        def serve(self, method):
            request, response = server.Request(self, method), server.Response(self)
            bucket, _, name = request.path.partition("/b/")[2].partition("/o")
            name = request.query.get("name", [server.unquote(name[1:])])[0]
            is_media_upload = request.query.get("uploadType") == ["media"]
            if is_media_upload:  # The emulator would parse JSON, and fail on an empty object.
                request._data = server._read_raw_data(self) or b""
            with one_at_a_time:
                self.generation = self.storage.objects.get(bucket, {}).get(name, {}).get("generation", "0")
                if status := self.refusal(request, bucket):
                    if method in ("POST", "PUT"):
                        request.data  # noqa: B018 - An unread body would reset the connection.
                    response.status = status
                    if status != HTTPStatus.NOT_MODIFIED:
                        response.json({"error": {"code": status.value, "message": status.phrase}})
                elif is_media_upload:
                    request._match, request._parsed_params = True, {"bucket_name": bucket}
                    objects.insert(request, response, self.storage)
                else:
                    if request.query.get("alt") == ["media"] and self.path.startswith("/storage/"):
                        self.path = "/download" + self.path
                    server.Router(self).handle(method)
                    return
            response.close()

        def refusal(self, request, bucket):
            if bucket == PRIVATE_BUCKET:
                return HTTPStatus.UNAUTHORIZED
            if request.path.rstrip("/").endswith(f"/b/{OBJECTS_ONLY_BUCKET}"):
                return HTTPStatus.FORBIDDEN
            if self.command == "GET" and self.generation == "0":
                return None
            if request.query.get("ifGenerationMatch", [self.generation]) != [self.generation]:
                return HTTPStatus.PRECONDITION_FAILED
            if request.query.get("ifGenerationNotMatch") == [self.generation]:
                return HTTPStatus.NOT_MODIFIED
            return None

        def end_headers(self):
            if self.command == "GET" and self.generation:
                self.send_header("x-goog-generation", self.generation)
            super().end_headers()

    return Handler


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256


@pytest.fixture(scope="session")
def bucket_service(tmp_path_factory):
    """Starts the emulator, and points this process and its children at it, with no credentials to find."""
    storage = pytest.importorskip("gcp_storage_emulator.storage").Storage(use_memory_fs=True)
    storage._write_config_to_file = lambda: None  # It rewrites an index of all objects at every change.
    server = _Server(("127.0.0.1", 0), functools.partial(_handler_class(), storage))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    address = f"127.0.0.1:{server.server_port}"
    # Never undone: the clients read these once, or later from threads of their own.
    os.environ.pop("GOOGLE_APPLICATION_CREDENTIALS", None)
    os.environ.update(
        STORAGE_EMULATOR_HOST=f"http://{address}",
        FSSPEC_GS_TOKEN="anon",
        GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",  # It asks a gRPC service, which is not emulated.
        GCSFS_NO_TELEMETRY="true",
        TENSORSTORE_GCS_HTTP_URL=f"http://{address}",
        TENSORSTORE_GCS_BACKEND="gcs",
        GOOGLE_AUTH_TOKEN_FOR_TESTING="test",
        CLOUDSDK_CONFIG=str(tmp_path_factory.mktemp("no-gcloud-login")),
        NO_GCE_CHECK="true",
        GCE_METADATA_HOST=address,
        GCE_METADATA_ROOT=address,
        GCE_METADATA_IP=address,
        no_proxy="127.0.0.1",
    )
    import fsspec

    fsspec.config.set_conf_env(fsspec.config.conf)
    yield storage
    server.shutdown()
    server.server_close()


@pytest.fixture
def bucket(bucket_service):
    """The URL of a new, empty bucket."""
    from gcp_storage_emulator.handlers.buckets import create_bucket

    name = f"test-{uuid.uuid4().hex[:12]}"
    create_bucket(name, bucket_service)
    return f"gs://{name}"
