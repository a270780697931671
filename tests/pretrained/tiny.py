"""Tiny models in transformers' file format."""

import json

import numpy as np

LETTERS = [*"abcdefghij", "."]


def write_tokenizer(folder, specials, single, pair=None):
    """Each letter is a word. The templates hold special tokens and the texts A and B, with their segments."""
    vocabulary = {token: index for index, token in enumerate([*specials, *LETTERS])}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)

    def template(text):
        items = (item.partition(":")[::2] for item in text.split())
        return [
            {"SpecialToken" if name in specials else "Sequence": {"id": name, "type_id": int(segment or 0)}}
            for name, segment in items
        ]

    definition = {
        "version": "1.0",
        "added_tokens": [
            {"id": vocabulary[each], "content": each, "special": True} | flags for each in specials
        ],
        "normalizer": None,
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": template(single),
            "pair": template(pair or f"{single} B"),
            "special_tokens": {
                each: {"id": each, "ids": [vocabulary[each]], "tokens": [each]} for each in specials
            },
        },
        "decoder": None,
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(definition))


def write_t5_tokenizer(folder):
    write_tokenizer(folder, ["<pad>", "</s>", "<unk>"], "A </s>")


def write_t5(folder):
    """Without transformers."""
    from safetensors.numpy import save_file

    shapes = {"shared": (16, 8)}
    for side, kinds in (("encoder", ["Self"]), ("decoder", ["Self", "EncDec"])):
        layer = f"{side}.block.0.layer"
        for place, kind in enumerate(kinds):
            shapes |= {f"{layer}.{place}.{kind}Attention.{part}": (8, 8) for part in "qkvo"}
        shapes |= {f"{layer}.{len(kinds)}.DenseReluDense.{part}": (8, 8) for part in ("wi", "wo")}
        shapes |= {f"{layer}.{place}.layer_norm": (8,) for place in range(len(kinds) + 1)}
        shapes |= {
            f"{side}.final_layer_norm": (8,),
            f"{layer}.0.SelfAttention.relative_attention_bias": (32, 2),
        }
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    tensors = {
        f"{name}.weight": random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors")
    task = {"prefix": "j j ", "num_beams": 2, "min_length": 5, "max_length": 9, "no_repeat_ngram_size": 1}
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_heads": 2, "num_layers": 1, "n_positions": 20}
    tokens = {"vocab_size": 16, "pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0}
    config = {"model_type": "t5", "task_specific_params": {"summarization": task}} | sizes | tokens
    (folder / "config.json").write_text(json.dumps(config))
    write_t5_tokenizer(folder)
    return folder


def write_bert(folder, labels=(), family="bert", layers=1):
    """Without transformers. With no labels it has no head, and then a RoBERTa has no pooler either."""
    from safetensors.numpy import save_file

    stack, bert = [f"{family}.encoder.layer.{number}" for number in range(layers)], family == "bert"
    products = ["attention.self.query", "attention.self.key", "attention.self.value"]
    products += ["attention.output.dense", "intermediate.dense", "output.dense"]
    sizes = {f"{layer}.{name}": 8 for layer in stack for name in products}
    if bert or labels:
        sizes["bert.pooler.dense" if bert else "classifier.dense"] = 8
    if labels:
        sizes["classifier" if bert else "classifier.out_proj"] = len(labels)
    random, tensors = np.random.default_rng(0), {}
    for name, size in sizes.items():
        tensors |= {
            f"{name}.weight": random.normal(0, 0.4, (size, 8)),
            f"{name}.bias": random.normal(0, 0.1, size),
        }
    outputs = [f"{layer}.{name}" for layer in stack for name in ("attention.output", "output")]
    for name in (f"{family}.embeddings", *outputs):
        tensors |= {f"{name}.LayerNorm.weight": np.ones(8), f"{name}.LayerNorm.bias": np.zeros(8)}
    for name, rows in (("word", 15), ("position", 20), ("token_type", 2)):
        tensors[f"{family}.embeddings.{name}_embeddings.weight"] = random.normal(size=(rows, 8))
    folder.mkdir(parents=True, exist_ok=True)
    save_file({name: each.astype(np.float32) for name, each in tensors.items()}, folder / "model.safetensors")
    config = {"model_type": family, "vocab_size": 15, "max_position_embeddings": 20, "hidden_size": 8}
    config |= {"num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": layers}
    if labels:
        config["architectures"] = [f"{family.title()}ForSequenceClassification"]
        config["id2label"] = dict(enumerate(labels))
    (folder / "config.json").write_text(json.dumps(config))
    specials = ["[CLS]", "[PAD]", "[SEP]", "<unk>"]
    write_tokenizer(folder, specials, "[CLS] A [SEP]", "[CLS] A [SEP] B:1 [SEP]:1")
    return folder


def random_texts(count, longest, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(LETTERS, random.integers(1, longest + 1))) for _ in range(count)]


def framed(summarizer, texts):
    """The ids that the summarizer gives its model, when it cuts long texts."""
    request = summarizer._request(None, None, {"in_parts": False})
    return [part.row.ids for (part,) in summarizer.tokenizer.encode(iter(texts), request)]
