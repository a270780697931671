"""The three selectors' equations in plain NumPy, for one document without padding."""

import numpy as np

from summjax.text.vocabulary import UNKNOWN


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def softmax(values):
    return np.exp(values - values.max()) / np.exp(values - values.max()).sum()


def dense(layer, values):
    return values @ layer["kernel"] + layer.get("bias", 0)


def gru(cell, state, inputs):
    reset, keep = np.split(sigmoid(dense(cell["gates"], np.r_[inputs, state])), 2)
    return keep * state + (1 - keep) * np.tanh(dense(cell["candidate"], np.r_[inputs, reset * state]))


def both_directions(cells, inputs):
    found = []
    for direction, order in enumerate((1, -1)):
        cell = {
            name: {"kernel": layer["kernel"][direction], "bias": layer["bias"][direction, 0]}
            for name, layer in cells.items()
        }
        states = [np.zeros(len(cell["candidate"]["bias"]))]
        for vector in inputs[::order]:
            states.append(gru(cell, states[-1], vector))
        found.append(np.array(states[1:][::order]))
    return found


def encode(config, params, document):
    vectors = []
    for words, marks, features in document:
        embedded = params["embedding"][np.where(words < len(params["embedding"]), words, UNKNOWN)]
        if config.features:
            embedded = embedded + params["marks"][marks]
        forward, backward = both_directions(params["words"], embedded)
        if config.name == "neusum":
            vector = np.r_[forward[-1], backward[0]]
        else:
            vector = np.c_[forward, backward].mean(axis=0)
        vectors.append(np.r_[vector, features] if config.features else vector)
    return np.concatenate(both_directions(params["sentences"], np.array(vectors)), axis=1)


def summarunner(config, params, encoded, picks, gains):
    document = np.tanh(dense(params["document"], encoded.mean(axis=0)))
    summary, probabilities = np.zeros(config.hidden_size), []
    for j, state in enumerate(encoded):
        hidden = np.tanh(dense(params["sentence"], state))
        positions = params["absolute"][j], params["relative"][int(config.segments * j / len(encoded))]
        logit = (
            dense(params["output"], np.r_[hidden, *positions])[0]
            + document @ params["salience"]["kernel"] @ hidden
            - np.tanh(summary) @ params["redundancy"]["kernel"] @ hidden
        )
        probabilities.append(sigmoid(logit))
        summary = summary + probabilities[-1] * hidden
    losses = [-np.log(p if j in picks else 1 - p) for j, p in enumerate(probabilities)]
    return np.mean(losses), np.array(probabilities)


def sentence_ranker(config, params, encoded, picks, gains):
    scores = dense(params["output"], encoded)[:, 0]
    return np.mean((scores - (gains[:, 0, 0] + gains[:, 0, 1]) / 2) ** 2), scores


def neusum(config, params, encoded, picks, gains):
    def logits_after(earlier):
        state = np.tanh(dense(params["start"], encoded[0, config.sentence_size :]))
        for vector in [0 * encoded[0], *encoded[earlier]]:
            state = gru(params["extractor"], state, vector)
        return np.tanh(dense(params["query"], state) + dense(params["keys"], encoded)) @ params["score"][:, 0]

    loss = 0.0
    for step in range(len(picks)):
        alone, added = (gains[:, each] @ [config.rouge1_share, 1 - config.rouge1_share] for each in (0, step))
        alone[picks[:step]] = 0
        gain = config.own_share * alone + (1 - config.own_share) * added
        if gain.max() > gain.min():
            wanted = softmax(config.sharpness * (gain - gain.min()) / (gain.max() - gain.min()))
            loss += np.sum(wanted * np.log(wanted / softmax(logits_after(picks[:step]))))
    order = []
    while len(order) < len(encoded):
        order.append(next(index for index in np.argsort(-logits_after(order)) if index not in order))
    return loss, 1 / (1 + np.argsort(order))


def loss_and_scores(config, params, document, picks, gains):
    head = {"summarunner": summarunner, "sentence_ranker": sentence_ranker, "neusum": neusum}[config.name]
    return head(config, params, encode(config, params, document), picks, gains)
