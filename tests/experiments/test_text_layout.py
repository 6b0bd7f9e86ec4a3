import pytest

from surpriselab.experiments.display.text_layout import laid_out


def lines(text, width):
    return laid_out(text, lambda line: len(line) <= width).split("\n")


def test_english_keeps_its_empty_lines_and_its_gaps():
    assert lines("one two three\n\nY = yes    N = no", 17) == ["one two three", "", "Y = yes    N = no"]
    assert lines("one two three", 8) == ["one two", "three"]


def test_hebrew_starts_on_the_top_line_and_at_the_right():
    assert lines("אחת שתיים שלוש ארבע.", 10) == ["אחת שתיים"[::-1], "שלוש ארבע."[::-1]]


def test_names_of_keys_and_numbers_in_hebrew_read_from_the_left():
    assert lines("SPACE להמשך (50 פעמים)", 40) == ["(" + "פעמים"[::-1] + " 50) " + "להמשך"[::-1] + " SPACE"]


def test_a_hebrew_word_leaves_an_english_sentence_in_its_order():
    assert lines("Press the key כן to go on.", 40) == ["Press the key " + "כן"[::-1] + " to go on."]


def test_arabic_letters_are_joined():
    final_teh, medial_yeh, initial_beh = "\ufe96", "\ufef4", "\ufe91"
    assert lines("بيت", 10) == [final_teh + medial_yeh + initial_beh]


@pytest.mark.parametrize("width", range(6, 14))
def test_chinese_wraps_but_never_before_a_stop_or_inside_a_keys_name(width):
    text = "请注视屏幕中央。如果看到（动物），请按SPACE键。"
    wrapped = lines(text, width)
    assert "".join(wrapped) == text and max(map(len, wrapped)) <= width
    assert not any(line[0] in "。，）" or line[-1] == "（" for line in wrapped)
    assert any("SPACE" in line for line in wrapped)


def test_korean_wraps_at_spaces_and_a_word_that_is_too_long_anywhere():
    assert lines("화면 중앙을 보세요", 5) == ["화면", "중앙을", "보세요"]
    assert lines("abcdefgh", 5) == ["abcde", "fgh"]
