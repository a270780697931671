import jax
import numpy as np
import pytest

from summjax import pretrained
from summjax.base.errors import InputError
from summjax.summarizers import load_pretrained
from summjax.text.vocabulary import PAD, STOP
from tests.pretrained.tiny import framed, random_texts, write_t5_tokenizer, write_tokenizer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
torch.set_num_threads(1)  # Its idle threads spin, and tests run side by side.

ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
STORM = (
    "A storm closed the harbour of Ålesund on Tuesday, and ferries stayed in port for a second day. The "
    "harbour master said that waves had damaged two piers. Repairs will cost about 4 million kroner, and "
    "fishing crews fear that they will miss the start of the cod season."
)


def randomized(model, spread=0.4):
    """Large weights everywhere, so that no term is too small to matter."""
    torch.manual_seed(0)
    biases = [model.final_logits_bias] if hasattr(model, "final_logits_bias") else []
    for name, tensor in [*model.named_parameters(), *(("bias", each) for each in biases)]:
        tensor.data.normal_(float("norm.weight" in name.lower() or "embedding.weight" in name), spread)
    return model.eval()


def bart(folder):
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 12}
    both = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
    config = transformers.BartConfig(vocab_size=15, d_model=16, max_position_embeddings=200, **both)
    write_tokenizer(folder, ROBERTA_SPECIALS, "<s> A </s>")
    model = randomized(transformers.BartForConditionalGeneration(config))
    model.final_logits_bias[0, 2] += 3  # Endings of all lengths.
    return model


def t5(folder, **options):
    sizes = {"d_model": 16, "d_kv": 6, "d_ff": 12, "num_heads": 2, "num_layers": 2}
    config = transformers.T5Config(vocab_size=16, decoder_start_token_id=0, **sizes | options)
    write_t5_tokenizer(folder)
    return randomized(transformers.T5ForConditionalGeneration(config))


def flan_t5(folder):
    model = t5(folder, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    model.lm_head.weight = torch.nn.Parameter(torch.randn(16, 16).roll(1, 0) / 3)  # So that some texts end.
    return model


def padded(rows):
    return np.array([row + [PAD] * (max(map(len, rows)) - len(row)) for row in rows])


def their_inputs(summarizer, texts):
    ids = padded(framed(summarizer, texts))
    return {
        "input_ids": torch.tensor(summarizer.tokenizer.codec.order[ids]),
        "attention_mask": torch.tensor(ids != PAD),
    }


def assert_same_logits(summarizer, theirs, sources, summaries, tolerance):
    codec = summarizer.tokenizer.codec
    source, target = (
        padded(framed(summarizer, sources)),
        padded(codec.targets(summaries)),
    )
    logits = jax.jit(
        lambda params: summarizer.model.apply({"params": params}, source, target, method="logits")
    )
    with torch.no_grad():
        expected = theirs(
            **their_inputs(summarizer, sources), labels=torch.tensor(codec.order[target])
        ).logits
    real = target != PAD
    np.testing.assert_allclose(
        logits(summarizer.params)[real], expected.numpy()[real][:, codec.order], atol=tolerance
    )


@pytest.mark.parametrize("make", [bart, t5, flan_t5])
def test_logits_agree_from_sharded_bfloat16_files(make, tmp_path):
    theirs = make(tmp_path).bfloat16()
    theirs.save_pretrained(tmp_path, max_shard_size="4KB")
    assert not (tmp_path / "model.safetensors").exists()
    summarizer = load_pretrained(tmp_path, precision="float32", devices=1)
    longer_than_the_buckets = " ".join(random_texts(1000, 1)[:150])
    texts = [longer_than_the_buckets, "a b c"]
    assert_same_logits(summarizer, theirs.float(), texts, texts, 1e-4)


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (
            bart,
            {
                "num_beams": 3,
                "early_stopping": True,
                "length_penalty": 2.0,
                "forced_bos_token_id": 0,
                "min_length": 5,
            },
        ),
        (bart, {"num_beams": 1, "forced_bos_token_id": 0, "min_length": 4}),
        (flan_t5, {"num_beams": 4, "early_stopping": False, "length_penalty": 1.5}),
        (flan_t5, {"num_beams": 2, "early_stopping": "never", "length_penalty": 0.8, "min_new_tokens": 3}),
    ],
)
def test_the_search_writes_the_same_tokens_with_the_same_scores(make, settings, tmp_path):
    theirs, beams = make(tmp_path), settings["num_beams"]
    theirs.generation_config.update(max_length=11, no_repeat_ngram_size=3, **settings)
    theirs.save_pretrained(tmp_path)
    summarizer = load_pretrained(tmp_path, precision="float32", devices=1)
    texts = random_texts(96, 9)
    expected = theirs.generate(
        **their_inputs(summarizer, texts), return_dict_in_generate=True, output_scores=True
    )
    found = list(summarizer.stream(texts, inspect=True, safeguards=False))

    first, end = 1 + ("forced_bos_token_id" in settings), theirs.config.eos_token_id
    rows = [row[first:] for row in expected.sequences.tolist()]
    rows = [row[: row.index(end)] if end in row else row for row in rows]
    assert [result.tokens for result in found] == [
        summarizer.tokenizer.codec.tokens(summarizer.tokenizer.codec.ours(row)) for row in rows
    ]
    assert {result.finish_reason for result in found} == {"end", "max_length"}
    if beams > 1:
        np.testing.assert_allclose([result.score for result in found], expected.sequences_scores, atol=1e-4)


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
def test_encoders_and_classifiers_agree(family, tmp_path):
    if family == "Bert":
        write_tokenizer(
            tmp_path, ["[PAD]", "[CLS]", "[SEP]", "<unk>"], "[CLS] A [SEP]", "[CLS] A [SEP] B:1 [SEP]:1"
        )
    else:
        write_tokenizer(tmp_path, ROBERTA_SPECIALS, "<s> A </s>", "<s> A </s> </s> B </s>")
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12, "num_hidden_layers": 2}
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    config = getattr(transformers, f"{family}Config")(
        vocab_size=15, max_position_embeddings=22, id2label=labels, **sizes
    )
    theirs = randomized(getattr(transformers, f"{family}ForSequenceClassification")(config))
    theirs.save_pretrained(tmp_path)
    ours = pretrained.load_encoder(tmp_path, precision="float32")
    pairs = [("a b " * 30, "c d"), ("e", "f g h"), ("i j a", "b")]

    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    tokenizer.pad_token_id = config.pad_token_id
    window = {"max_length": 22 if family == "Bert" else 20, "truncation": True, "padding": True}
    inputs = tokenizer(pairs, return_token_type_ids=True, return_tensors="pt", **window)
    with torch.no_grad():
        expected = theirs(**inputs, output_hidden_states=True)
    assert ours.labels == tuple(labels.values())
    np.testing.assert_allclose(ours.classify(pairs, batch_size=2), expected.logits.softmax(-1), atol=1e-5)

    theirs.base_model.save_pretrained(tmp_path)
    states = pretrained.load_encoder(tmp_path, precision="float32").encode(pairs, batch_size=2)
    np.testing.assert_allclose(
        np.concatenate(states), expected.hidden_states[-1][inputs.attention_mask > 0], atol=1e-4
    )


@pytest.mark.parametrize(
    "head", [{"num_labels": 1}, {"num_labels": 3, "problem_type": "multi_label_classification"}]
)
def test_labels_that_exclude_no_others_get_the_pipelines_probabilities(head, tmp_path):
    write_tokenizer(tmp_path, ["[PAD]", "[CLS]", "[SEP]", "<unk>"], "[CLS] A [SEP]")
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=15, **sizes | head)
    theirs = randomized(transformers.BertForSequenceClassification(config))
    theirs.save_pretrained(tmp_path)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    pipeline = transformers.TextClassificationPipeline(model=theirs, tokenizer=tokenizer, device="cpu")
    expected = {each["label"]: each["score"] for each in pipeline("a b c", top_k=None)}

    ours = pretrained.load_encoder(tmp_path, precision="float32")
    (found,) = ours.classify(["a b c"])
    np.testing.assert_allclose(found, [expected[label] for label in ours.labels], atol=1e-5)
    assert ours.encode([]) == []
    with pytest.raises(InputError, match="list of texts"):
        ours.classify("a b c")


def test_t5_small_agrees():
    name, texts = "google-t5/t5-small", [STORM, STORM[96:]]
    summarizer = load_pretrained(name, precision="float32", devices=1)
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    settings = dict(theirs.config.task_specific_params["summarization"])
    prefix = settings.pop("prefix")
    inputs = tokenizer([prefix + text for text in texts], padding=True, return_tensors="pt")

    assert their_inputs(summarizer, texts)["input_ids"].tolist() == inputs.input_ids.tolist()
    assert_same_logits(summarizer, theirs, texts, ["Storm closes harbour.", "Two piers were damaged."], 1e-3)
    expected = tokenizer.batch_decode(theirs.generate(**inputs, **settings), skip_special_tokens=True)
    summaries = summarizer.summarize(texts, safeguards=False)
    assert [summary.replace("\n", " ") for summary in summaries] == expected
    assert "\n" in summaries[0]
    assert framed(summarizer, ["the end </s> <pad> of it"])[0].count(STOP) == 1
    loose = "he said ' no ' , and it 's ' over ' . do n't go !"
    ids = tokenizer(loose).input_ids
    assert summarizer.tokenizer.codec.text(summarizer.tokenizer.codec.ours(ids)) == tokenizer.decode(
        ids, skip_special_tokens=True
    )
