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


def random_texts(count, longest, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(LETTERS, random.integers(1, longest + 1))) for _ in range(count)]
