"""The pointer-generator as its equations read: one example, one token at a time, a dense distribution."""

import jax
import jax.numpy as jnp

from summjax.text.vocabulary import START, UNKNOWN

EXTRA_IDS = 4


def affine(layer, *parts):
    return jnp.concatenate(parts) @ layer["kernel"] + layer.get("bias", 0)


def lstm(layer, inputs, cell, hidden):
    write, candidate, forget, read = jnp.split(affine(layer, inputs, hidden), 4)
    cell = jax.nn.sigmoid(forget + 1) * cell + jax.nn.sigmoid(write) * jnp.tanh(candidate)
    return cell, jax.nn.sigmoid(read) * jnp.tanh(cell)


class Reference:
    def __init__(self, config, params, source):
        self.config, self.params, self.source = config, params, [int(token) for token in source if token]
        self.words = len(params["embedding"])
        runs = []
        for direction, tokens in enumerate((self.source, self.source[::-1])):
            layer = {
                "kernel": params["encoder"]["kernel"][direction],
                "bias": params["encoder"]["bias"][direction, 0],
            }
            states = [(jnp.zeros(config.encoder_size),) * 2]
            for token in tokens:
                states.append(lstm(layer, self.embed(token), *states[-1]))
            runs.append(states[1:])
        forward, backward = runs
        self.encoded = jnp.stack(
            [jnp.concatenate([f[1], b[1]]) for f, b in zip(forward, backward[::-1], strict=True)]
        )
        cell = jax.nn.relu(affine(params["reduce_cell"], forward[-1][0], backward[-1][0]))
        hidden = jax.nn.relu(affine(params["reduce_hidden"], forward[-1][1], backward[-1][1]))
        self.start = (cell, hidden, jnp.zeros(2 * config.encoder_size), jnp.zeros(len(self.source)))

    def embed(self, token):
        scale = self.config.embedding_size**0.5 if self.config.initialization == "scaled" else 1
        return scale * self.params["embedding"][token if token < self.words else UNKNOWN]

    def step(self, state, token):
        """The extended distribution, the generator's, the attention and the next state."""
        params, (cell, hidden, context, coverage) = self.params, state
        inputs = jnp.concatenate([self.embed(token), context])
        inputs = affine(params["feed"], inputs) if "feed" in params else inputs
        cell, hidden = lstm(params["decoder"], inputs, cell, hidden)
        features = self.encoded @ params["keys"]["kernel"] + affine(params["query"], cell, hidden)
        if self.config.coverage:
            features += jnp.outer(coverage, params["coverage"])
        attention = jax.nn.softmax(jnp.tanh(features) @ params["score"][:, 0])
        context = attention @ self.encoded
        words = params.get("words") or {"kernel": params["embedding"].T, "bias": params["word_bias"]}
        generated = jax.nn.softmax(affine(words, affine(params["output"], hidden, context)))
        p_gen = (
            jax.nn.sigmoid(affine(params["gate"], context, cell, hidden, inputs))
            if self.config.copying
            else 1
        )
        copied = attention @ jax.nn.one_hot(jnp.array(self.source), self.words + EXTRA_IDS)
        mixed = p_gen * jnp.pad(generated, (0, EXTRA_IDS)) + (1 - p_gen) * copied
        return mixed, generated, attention, (cell, hidden, context, coverage + attention)

    def loss(self, target, smoothing=0.0):
        target = [int(token) for token in target if token]
        state, total = self.start, 0
        for previous, token in zip([START, *target], target, strict=False):
            coverage = state[-1]
            mixed, generated, attention, state = self.step(state, previous)
            reachable = token < self.words or (self.config.copying and token in self.source)
            total -= (1 - smoothing) * jnp.log(mixed[token if reachable else UNKNOWN])
            total -= smoothing * jnp.log(generated).mean()
            if self.config.coverage:
                total += self.config.coverage_weight * jnp.minimum(attention, coverage).sum()
        return total / len(target)
