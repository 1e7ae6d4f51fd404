import pytest

from recall.text.decoding import decode, detect_encoding, encode_like

TEXT = "The café’s hours\nare 8 – 18.\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_as_people_save_it(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


@pytest.mark.parametrize("text", ["café", "“hi”", "é"])
def test_a_short_text_in_a_legacy_code_page(text):
    assert decode(text.encode("cp1252")) == text


def test_one_damaged_byte_spoils_only_itself():
    for text in (TEXT, "- Keep the cache warm — always.\n" * 200):
        assert decode(text.encode() + b"\xff") == text + "\ufffd"


def test_the_start_of_a_file_may_end_inside_a_character():
    data = (TEXT + "缓存").encode()
    assert data.decode(detect_encoding(data[:-1])) == TEXT + "缓存"


@pytest.mark.parametrize(
    "text", ["", "ok", "½ cup", "+/v8 # coding: cp1252 é", "缓存", "🚀", "│", "`${ok}✓${end}`"]
)
def test_valid_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *((mark, name) for mark in ("", "\ufeff") for name in ("utf-8", "utf-16-le", "utf-16-be")),
        ("\ufeff", "utf-32-be"),
        ("", "cp1252"),
    ],
)
def test_rewriting_keeps_the_encoding(mark, encoding, ending):
    def saved(text):
        return (mark + text.replace("\n", ending)).encode(encoding)

    assert encode_like(saved(TEXT), TEXT + "Größe\n") == saved(TEXT + "Größe\n")


def test_rewriting_loses_nothing_to_a_legacy_code_page():
    assert decode(encode_like(TEXT.encode("cp1252"), TEXT + "缓存")) == TEXT + "缓存"


NOTES = {
    "gbk": "# 部署\n\n周五不要发布，先运行 `make test` 再合并。\n",
    "big5": "# 部署\n\n週五不要發佈，這個專案必須先執行測試。\n",
    "cp932": "# 設定\n\n金曜日にはデプロイしないでください。\n",
    "cp949": "# 배포\n\n금요일에는 배포하지 않습니다.\n",
    "cp1251": "# Выпуск\n\nНе выкатывайте релиз в пятницу.\n",
    "cp1252": "# Notas\n\nIl file non è più qui. Ação: Größe prüfen.\n",
}


@pytest.mark.parametrize("english", [0, 300])
@pytest.mark.parametrize("encoding", NOTES)
def test_a_code_page_is_read_and_kept_even_after_much_english(encoding, english):
    text = "Run the tests before each commit.\n" * english + NOTES[encoding]
    assert decode(text.encode(encoding)) == text
    assert encode_like(text.encode(encoding), f"{text}ok") == f"{text}ok".encode(encoding)


@pytest.mark.parametrize("text", ["JSON è ok", "Mettre à jour", "naïve", "£5", "Grüße", "ação"])
def test_a_few_western_letters_are_no_other_script(text):
    assert decode(text.encode("cp1252")) == text


def test_a_damaged_byte_may_come_first():
    assert decode(b"\xe9 " + TEXT.encode()) == f"\ufffd {TEXT}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_stray_zero_byte_makes_no_utf_16(encoding):
    text = "The café\0 is open all day long, they say\n"
    assert decode(text.encode(encoding)) == text
