"""Requests for help, made by rule from model-written frames and WordNet's common words."""

import numpy as np

from semattn.extensions.encoders.negation import common_words

_PLAIN = """How do I {verb} my {noun}?
Can I {verb} the {noun}?
Where can I {verb} a {noun}?
I want to {verb} my {noun}
I need to {verb} a {noun}
Is it possible to {verb} my {noun}?
Please help me {verb} the {noun}
When will my {noun} {verb}?
Where is my {noun}?
What happened to my {noun}?
I would like to {verb} this {noun}
I am still waiting for my {noun}
There is a problem with my {noun}
My {noun} failed to {verb}
I tried to {verb} a {noun} and it failed
Why is there a {noun} on my {other}?""".splitlines()
_NEGATED = """I can't {verb} my {noun}
I cannot {verb} the {noun}
I am not able to {verb} my {noun}
I couldn't {verb} a {noun}
I don't know how to {verb} my {noun}
Why can't I {verb} my {noun}?
Why didn't my {noun} {verb}?
My {noun} won't {verb}
My {noun} doesn't {verb}
It won't let me {verb} the {noun}
I still haven't got my {noun}
My {noun} is not working
I don't see my {noun} in the {other}
My {noun} is not showing in my {other}
Why hasn't my {noun} come yet?
There is a {noun} that I didn't {verb}
My {noun} still hasn't gone through
Why wasn't my {noun} accepted?
Why isn't the {noun} there yet?
I don't understand why the {noun} is wrong
I'm not sure how to {verb} a {noun}
I can't find the {noun} that I need
I do not want this {noun} any more
What should I do if I don't have a {noun}?""".splitlines()


def requests_for_help(count: int) -> list[str]:
    """That many without a negation, each followed by a negated one on the same words. Every
    third negated one comes after the plain one, in one text. The draws are the same every time."""
    random, verbs, nouns = np.random.RandomState(5), common_words("v"), common_words("n")
    made = []
    for n in range(count):
        verb, noun, other = (words[random.randint(len(words))] for words in (verbs, nouns, nouns))
        for frames in _PLAIN, _NEGATED:
            frame = frames[random.randint(len(frames))]
            made.append(frame.format(verb=verb, noun=noun, other=other))
        if n % 3 == 0:
            made[-1] = f"{made[-2]}{'' if made[-2].endswith('?') else '.'} {made[-1]}"
    return made
