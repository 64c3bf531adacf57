from texsynth.runtime.memo import Memo


def test_the_value_used_longest_ago_is_dropped():
    memo, made = Memo(size=2), []
    for key in "abacab":
        assert memo.get(key, lambda key=key: made.append(key) or key.upper()) == key.upper()
    assert made == list("abcb")
