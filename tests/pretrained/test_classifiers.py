import types

import numpy as np
import pytest

from summjax import pretrained
from summjax.base.errors import InputError
from summjax.pretrained.packing import packed_batches
from tests.pretrained.tiny import random_texts, write_tokenizer


@pytest.mark.parametrize("count", [0, 1, 3, 400])
def test_packing_holds_each_text_once_and_whole(count):
    random = np.random.default_rng(count)
    lengths = [*random.integers(3, 130, count), *[300, 512][: count // 100]]
    texts = [
        types.SimpleNamespace(
            ids=list(random.integers(1, 99, size)), type_ids=list(random.integers(0, 2, size))
        )
        for size in lengths
    ]
    batches, seen = list(packed_batches(texts, rows=4, widest=512)), []
    for batch in batches:
        for number in np.unique(batch.texts[batch.texts >= 0]):
            here, text = batch.texts == number, texts[number]
            assert here.any(axis=1).sum() == 1
            assert (list(batch.ids[here]), list(batch.segments[here])) == (text.ids, text.type_ids)
            assert list(batch.positions[here]) == list(range(len(text.ids)))
            seen.append(number)
    assert sorted(seen) == list(range(len(texts)))
    if count > 100:
        assert {batch.ids.shape for batch in batches} == {(1, 512), (4, 256)}
        assert sum(lengths) > 0.95 * sum(batch.ids.size for batch in batches)


def test_a_bart_classifier_agrees_with_transformers(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from tests.pretrained.test_against_transformers import ROBERTA_SPECIALS, randomized

    write_tokenizer(tmp_path, ROBERTA_SPECIALS, "<s> A </s>", "<s> A </s> </s> B </s>")
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 12}
    both = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
    config = transformers.BartConfig(
        vocab_size=15, d_model=16, max_position_embeddings=40, scale_embedding=True, num_labels=3, **both
    )
    theirs = randomized(transformers.BartForSequenceClassification(config))
    theirs.save_pretrained(tmp_path)
    pairs = list(zip(random_texts(12, 9), random_texts(12, 5, seed=1), strict=True))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    with torch.no_grad():
        expected = [theirs(torch.tensor([tokenizer(*pair).input_ids])).logits[0] for pair in pairs]

    ours = pretrained.load_encoder(tmp_path, precision="float32")
    np.testing.assert_allclose(ours.logits(pairs), np.stack(expected), atol=1e-4)
    with pytest.raises(InputError, match="only classifies"):
        ours.encode(["a"])
