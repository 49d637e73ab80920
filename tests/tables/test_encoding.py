import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler

from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.frames import sparse_batch
from rosenblatt.tables.keys import Names, Tally
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.parser import Parser, survey
from rosenblatt.tables.schema import TableOptions


def test_numbers_are_standardised_into_dense_float32(t):
    X = np.random.default_rng(0).normal(size=(500, 3)) * [1e-6, 1, 1e5] + [0, 1e12, 5]
    X[::7, 2] = np.nan
    table = dict(zip("abc", X.T, strict=True)) | {"y": np.arange(500) % 2}
    found = t.features(t.train(table, size=64), table)
    expected = np.column_stack([np.nan_to_num(StandardScaler().fit_transform(X)), np.isnan(X[:, 2])])
    assert list(found) == ["a", "b", "c", "c missing"]
    assert found["a"].dtype == np.float32
    np.testing.assert_allclose(np.transpose(list(found.values())), expected, atol=2e-3)


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_extreme_scales_and_a_wild_cell(t, size):
    x = np.random.default_rng(0).normal(size=1000)
    labels = (x > 0).astype(int)
    x[3] = 1e12
    assert t.train({"x": x * size, "y": labels}).held_out.accuracy > 0.97


def test_text_is_sublinear_tfidf(t):
    random = np.random.default_rng(0)
    words = ["alpha", "Beta", "ÉTÉ", "été", "Привет", "x1", "हिन्दी", *(f"w{i}" for i in range(40))]
    texts = [" ".join(random.choice(words, random.integers(1, 30))) for _ in range(200)]
    table = {"text": texts, "y": np.arange(200) % 2}
    found = t.features(t.train(table, size=33), table)
    oracle = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\S+")
    expected = oracle.fit_transform(texts).toarray()
    assert sorted(found) == oracle.get_feature_names_out().tolist()
    np.testing.assert_allclose(np.transpose([found[word] for word in sorted(found)]), expected, atol=1e-6)


def test_tokens_of_chinese_signs_and_digits(t):
    table = {"text": ["很好吃，ok 0800123😀", "ＯＫ 好"], "y": [0, 1]}
    found = t.features(t.train(table, roles={"text": "text"}), table)
    assert set(found) == {"很", "好", "吃", "很好", "好吃", "，", "ok", "0800123", "#######", "😀"}
    assert found["ok"].all()


def test_each_text_column_has_unit_length(t):
    table = {"title": ["a b", "b"], "body": ["a b c d e", "a a"], "y": [0, 1]}
    found = t.features(t.train(table, roles={"title": "text", "body": "text"}), table)
    for column in ("title", "body"):
        np.testing.assert_allclose(sum(v**2 for name, v in found.items() if name.startswith(column)), 1, 1e-6)


def test_categories_are_one_hot_and_unseen_ones_are_zero(t):
    model = t.train({"c": ["a", " b", "?", "", "7"] * 4, "y": [0, 1] * 10})
    found = t.features(model, {"c": ["b ", None, "7.0", "new"]})
    expected = {"c=a": [0, 0, 0, 0], "c=b": [1, 0, 0, 0], "c missing": [0, 1, 0, 0], "c=7": [0, 0, 1, 0]}
    assert {name: column.tolist() for name, column in found.items()} == expected


def test_statistics_merged_in_any_order_give_the_same_rows(t, mixed):
    schema, batches = survey(t.batches(mixed, 77), TableOptions())
    parsers, parts = [], []
    for batch in batches:
        parsers.append(Parser(schema, "learn"))
        parts.append(parsers[-1].parse(batch))
    total, *others = (pickle.loads(pickle.dumps(parser.statistics)) for parser in reversed(parsers))
    for other in others:
        total.merge(other)
    whole = Parsed.concatenate(parts)
    order = np.random.default_rng(0).permutation(whole.n_rows)
    rows = Encoder.build(total, whole).encode([whole.take(order[:100]), whole.take(order[100:])])
    expected = np.transpose(list(t.features(t.train(mixed), mixed).values()))
    np.testing.assert_allclose(sparse.csr_array(rows[:3], rows.shape).toarray(), expected[order], atol=1e-6)
    assert total.labels.counts() == Counter(mixed["label"])


def test_a_tally_stays_bounded_and_keeps_common_keys_with_their_names():
    random, tally, truth = np.random.default_rng(0), Tally(capacity=500), Counter()
    for _ in range(60):
        keys = np.concatenate([random.integers(0, 20, 200), random.integers(20, 10**9, 200)]).astype(np.uint64)
        data = np.frombuffer(bytearray(b"".join(b"%9d" % key for key in keys)), np.uint8)
        starts = 9 * np.arange(400)
        tally.add(keys, np.ones(400, np.float32), Names(data, np.column_stack([starts, starts + 9, 0 * starts])))
        truth.update(keys.tolist())
        assert len(tally.index) <= 500
    found = {int(tally.names.spelling(i)): tally.totals[i, 0] for i in tally.by_frequency()[:20]}
    assert found == dict(truth.most_common(20))
    assert len(tally.names.data) == 9 * len(tally.index)


def test_rare_tokens_give_way_to_the_limit_on_weights(t, mixed):
    table = {"review": mixed["review"], "label": mixed["label"]}
    schema, batches = survey(t.batches(table, 100), TableOptions())
    parser = Parser(schema, "learn")
    parts = list(parser.parse_all(batches))
    encoder = Encoder.build(parser.statistics, parts[0], most_weights=2)
    names, rows = encoder.feature_names(range(2)), encoder.encode(parts)
    assert encoder.is_full
    assert [names[index] for index in rows.indices] == [text.split()[0] for text in mixed["review"]]


def test_badly_scaled_svmlight_learns_like_a_table(t):
    X, y = load_wine(return_X_y=True)
    X = np.column_stack([X, 2007 + y % 2])
    model = TableModel.train([sparse_batch(sparse.csr_array(X), y)])
    rows = model.encoder.encode([model.parser("predict").parse(sparse_batch(X))])
    np.testing.assert_allclose(rows, StandardScaler().fit_transform(X), atol=2e-3)
    assert model.held_out.accuracy > 0.95


def test_huge_svmlight_indices_cost_nothing_and_new_ones_wait_for_an_update(t):
    def one_hot(indices, labels=None):
        rows = np.arange(len(indices))
        return [sparse_batch(sparse.csr_array((1.0 + 0 * rows, (rows, indices)), (len(rows), 10**8)), labels)]

    labels = np.arange(200) % 50
    model = TableModel.train(one_hot(labels * 1_999_999, labels))
    assert model.weights.coef.shape == (50, 50)
    assert model.top_features(1)["7"][0].name == f"feature {7 * 1_999_999}"
    np.testing.assert_array_equal(t.scores(model, one_hot([5]))[0], model.weights.intercept)
    model = model.update(one_hot([5] * 4, np.full(4, 77)))
    assert t.predict(model, one_hot([5, 1_999_999])) == ["77", "1"]


def test_letter_case_does_not_part_a_category(t):
    clean = {"place": ["Zürich", "Straße", "No", "New York"] * 9, "label": list("abba") * 9}
    cases = [str, str.upper, str.lower]
    mixed = clean | {"place": [cases[i % 3](place) for i, place in enumerate(clean["place"])]}
    np.testing.assert_array_equal(t.scores(t.train(mixed), mixed), t.scores(t.train(clean), clean))


def test_short_codes_keep_their_case_unless_only_one_can_be_meant(t):
    model = t.train({"gene": ["aa", "Aa", "m", "f"] * 9, "label": list("abcd") * 9})
    assert t.predict(model, {"gene": ["aa", "Aa", "M", "F"]}) == list("abcd")
    np.testing.assert_array_equal(*t.scores(model, {"gene": ["AA", "other"]}))


def test_unseen_categories_are_noted(t):
    parser = t.train({"sky": ["sun", "rain"] * 9, "label": list("ab") * 9}).parser("predict")
    list(parser.parse_all(t.batches({"sky": ["SUN", None, "hail", "fog"]})))
    ((kind, text),) = parser.statistics.notes()
    assert kind == "unseen categories"
    assert all(part in text for part in ("'sky' has 2 cells", "'hail'", "row 3"))
