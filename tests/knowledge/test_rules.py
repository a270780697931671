import random

import pytest

import summjax
from benchmarks.triples import Gold, carb, match, read_gold
from summjax.knowledge.clauses import read_tree
from summjax.knowledge.tree import Word, link

EXAMPLES = {
    "Born in a town, she took the midnight train": "she|was Born in|town; she|took|midnight train",
    "Germany beat Argentina 3-2.": "Germany|beat|Argentina; Germany|beat|Argentina 3-2",
    "Argentina was beaten by Germany.": "Argentina|was beaten by|Germany",
    "Alice and Bob bought apples and pears.": (
        "Alice|bought|apples; Bob|bought|apples; Alice|bought|pears; Bob|bought|pears"
    ),
    "She lives in Rome and works for the government.": "She|lives in|Rome; She|works for|government",
    "Neither Alice nor Bob signed the contract.": "Neither Alice nor Bob|signed|contract",
    "Tim Cook, the chief executive of Apple, visited Paris on Monday.": (
        "Tim Cook|is|chief executive of Apple; Tim Cook|visited|Paris; Tim Cook|visited|Paris on Monday"
    ),
    "The scientist who discovered radium won the prize.": "scientist|discovered|radium; scientist|won|prize",
    "He lost the book that she wrote.": "He|lost|book; she|wrote|book",
    "The town where she was born lies on a river.": "she|was born in|town; town|lies on|river",
    "The house in which he lived burned down in 1990.": "he|lived in|house; house|burned down in|1990",
    "The woman whose dog bit me owns a farm.": "woman 's dog|bit|me; woman|owns|farm",
    "Obama was born in Hawaii in 1961.": "Obama|was born in|Hawaii; Obama|was born in|1961",
    "The minister refused to sign the treaty.": "minister|refused to sign|treaty",
    "The company didn't sell the factory in May.": "company|didn't sell|factory in May",
    "They did not eat meat or drink wine.": "They|did not eat|meat; They|did not drink|wine",
    "The team will cancel the match if it loses the coach.": "team|will cancel|match if it loses the coach",
    "He denied that Germany won the cup.": "He|denied|Germany won the cup",
    "Tom neither signed the deal nor paid the fine.": "Tom|neither signed|deal; Tom|nor paid|fine",
    "He never signed the deal or paid the fine.": "He|never signed|deal; He|never paid|fine",
    "He is no longer the coach.": "He|is no longer|coach",
    "Rarely does he visit Paris.": "he|Rarely does visit|Paris",
    "Allegedly, she stole the car.": "she|Allegedly stole|car",
    "did germany beat argentina ?": "",
    "Did the man who bought the farm sell the cows?": "man|bought|farm",
    "Had Germany scored a goal, they would have won the cup.": (
        "they|would have won|cup Had Germany scored a goal"
    ),
    "If it rains, the match will be cancelled and fans will get refunds.": (
        "match|will be cancelled|If it rains; fans|will get|refunds If it rains"
    ),
    "`` we do n't want war , '' the president -lrb- 54 -rrb- said .": (
        "we|do n't want|war; president|said|we do n't want war"
    ),
    "the club 's owner has sold his shares . fans welcomed the news .": (
        "club 's owner|has sold|his shares; fans|welcomed|news"
    ),
    "The fac-\ntory makes white flour.": "factory|makes|white flour",
    "The old\r\nmill makes white\r\nflour.": "old mill|makes|white flour",
}


@pytest.mark.parametrize("text", EXAMPLES)
def test_constructions(text):
    pytest.importorskip("en_core_web_sm")
    assert "; ".join(map("|".join, summjax.triples([text])[0])) == EXAMPLES[text]


@pytest.mark.parametrize(
    ("frame", "is_stated"),
    [
        ("Police said that {}.", True),
        ("He did not know that {}.", True),
        ("It is true that {}.", True),
        ("It is not true that {}.", False),
        ("It is unlikely that {}.", False),
        ("Police do not believe {}.", False),
        ("Nobody believes {}.", False),
        ("He falsely claimed that {}.", False),
        ("He denied allegations that {}.", False),
        ("There is no evidence that {}.", False),
        ("If Ann says that {}, he will go to jail.", False),
        ("Did Ann say that {}?", False),
        ("She insisted that {}.", True),
        ("The data suggest that {}.", True),
        ("Remember that {}.", True),
        ("The fact that {} angered the mayor.", True),
        ("Suppose {}.", False),
        ("Let us say that {}.", False),
        ("She dreamed that {}.", False),
        ("She wishes {}.", False),
        ("They act as though {}.", False),
        ("We pay provided that {}.", False),
        ("We pay as long as {}.", False),
        ("Assuming {}, he will go to jail.", False),
    ],
)
def test_a_clause_that_is_denied_doubted_or_supposed_is_no_fact(frame, is_stated):
    pytest.importorskip("en_core_web_sm")
    [found] = summjax.triples([frame.format("Tom stole the car")])
    assert (("Tom", "stole", "car") in found) is is_stated


@pytest.mark.parametrize(
    "frame",
    [
        "The residents demanded that {}.",
        "Doctors recommend {}.",
        "The report suggested that {}.",
        "She insisted that {}.",
        "It is vital that {}.",
        "The demand that {} angered the mayor.",
        "The plan is that {}.",
        "Make sure that {}.",
        "They agreed on condition that {}.",
        "They asked that {} after the mayor pays the workers.",
    ],
)
def test_what_is_demanded_or_advised_is_no_fact(frame):
    pytest.importorskip("en_core_web_sm")
    [found] = summjax.triples([frame.format("the owners close the quarry")])
    assert not {"owners", "mayor"} & {triple.subject for triple in found}


@pytest.mark.parametrize(
    "text",
    [
        "It is vital that every child gets a vaccine.",
        "In her dream, the cat drove a bus.",
    ],
)
def test_what_is_only_needed_or_dreamt_is_no_fact_whatever_its_mood(text):
    pytest.importorskip("en_core_web_sm")
    [found] = summjax.triples([text])
    assert not {"vaccine", "bus"} & {triple.object for triple in found}


def test_any_tree_gives_whole_triples_of_its_own_words():
    """The parser makes trees that no grammar would."""
    roles = "nsubj dobj conj cc relcl acl advcl appos prep pobj pcomp xcomp ccomp aux neg mark advmod punct"
    texts = "who that whose where and or , ( ) if after said the x nor ? had denied"
    tags = "VBD VBN VB NN NNP WDT WRB TO , -LRB- -RRB-"
    generator, count = random.Random(0), 0
    for _ in range(3000):
        order = generator.sample(range(size := generator.randint(1, 14)), size)
        heads = dict(zip(order, (generator.choice(order[: max(i, 1)]) for i in range(size)), strict=True))
        words = [
            Word(i, *(generator.choice(each.split()) for each in (texts, tags, roles))) for i in range(size)
        ]
        for triple in read_tree(link(words, [heads[i] for i in range(size)])):
            count += 1
            assert all(triple)
            assert all(word in words or word.index < 0 for part in triple for word in part)
    assert count > 100


def test_the_matching_rule_on_cases_worked_out_from_its_definition():
    gold = Gold("was born in", ["the man", "Hawaii", "in 1961"])
    assert match(gold, ("man", "was born in", "sunny Hawaii")) == (5 / 6, 5 / 8)
    assert match(gold, ("the man", "be", "Hawaii")) == (1, 4 / 8)
    assert match(gold, ("the man", "left", "Hawaii")) == (0, 0)
    assert match(Gold("said", ["he", "no"]), ("no", "said", "he")) == (1, 1)
    assert match(Gold("died", ["he"]), ("he", "died", "in May")) == (1, 1)
    # Only one of two equal triples earns precision, and one triple earns recall twice.
    tuples = [Gold("ate", ["he", "figs"]), Gold("ate", ["he", "nuts"])]
    assert carb([tuples[:1]], [[("he", "ate", "figs")] * 2])[:2] == (50, 100)
    assert carb([tuples], [[("he", "ate", "figs nuts")]])[:2] == (75, 100)


def test_carb_f1_is_above_clausies(real_data):
    pytest.importorskip("en_core_web_sm")
    sentences, golds = read_gold(real_data / "openie/carb_dev.jsonl.xz")
    assert carb(golds, summjax.triples(sentences))[2] >= 49
