"""Counts tokens with objects, strings and a dictionary. The calibration edits the constants."""

from itertools import count, cycle, islice

ROUNDS = 1000
EVERY_20TH = 1

WORDS = cycle([f"Word{number * 7 % 61}" if number % 2 else str(number % 13) for number in range(20)])
CALLS = count(1)


class Token:
    def __init__(self, kind, text):
        self.kind = kind
        self.text = text


def classify(word):
    return Token("number", word) if word.isdigit() else Token("word", word.lower())


def work():
    counts = {}
    for word in islice(WORDS, ROUNDS if next(CALLS) % 20 else ROUNDS * EVERY_20TH):
        token = classify(word)
        key = (token.kind, token.text)
        counts[key] = counts.get(key, 0) + 1
    return len(counts)
