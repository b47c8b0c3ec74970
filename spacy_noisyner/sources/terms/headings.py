"""What a term list's headings and keys go by. For any other, there is a flag."""

import re
import unicodedata
from enum import Enum
from typing import NamedTuple


class Role(Enum):
    TERM = "term"
    LABEL = "label"
    SYNONYM = "synonym"
    ID = "id"
    # The term in a code list that has no other, and a remark beside one.
    DESCRIPTION = "description"
    REMARK = "remark"


# In order of preference. A plural in -s, accents and case do not matter.
_NAMES = {
    Role.TERM: """term pattern phrase keyword text name word mention entity entities string title
        begriff bezeichnung benennung terme nom libellé término nombre denominación termo nome
        termine naam nazwa termin název namn navn nimi terim ad adı isim istilah nama
        термин название наименование 术语 術語 名称 名稱 词 词语 实体 用語 名前 용어 명칭 이름""",
    Role.LABEL: """label type category categories class tag kind group
        kategorie typ klasse gruppe catégorie classe groupe étiquette categoría tipo clase grupo
        etiqueta gruppo soort kategoria kategori tür sınıf etiket jenis категория тип класс метка
        标签 类型 类别 分类 類型 類別 分類 種類 カテゴリ カテゴリー ラベル 분류 유형""",
    Role.SYNONYM: """synonym alias aliases alt alternative alternate aka variant abbreviation abbr
        acronym symbol brand trade other-name other-term also-known-as
        synonyme abkürzung handelsname sinónimo sinonimi synoniem synoniemen
        synonim synonimy synonymer anlamlı anlamlılar sinonim синоним синонимы
        同义词 同義詞 别名 別名 别称 简称 缩写 商品名 同義語 동의어""",
    Role.ID: """id identifier code cui curie uri iri sku kennung nummer identifiant código codice
        identificador kod kodu kode код 编码 编号 代码 編碼 編號 代碼 コード 코드""",
    Role.DESCRIPTION: "description beschreibung descripción descrição descrizione opis описание",
    Role.REMARK: """note comment remark definition source status parent date language count
        frequency bemerkung remarque nota 备注 序号""",
}
# Before "name" or "label", these make it the term itself.
_PREFERRED = re.compile(
    r"pref|canonical|standard|generic|primary|main|bevorzugt|vorzugs|标准|通用|首选|標準"
)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Chinese, Japanese and German join a heading's words: 实体类型, Produktname.
_JOINED_ENDING = re.compile(
    r"(?<=\w)(名称|名稱|类型|类别|分类|標籤|标签|编码|编号|代码|コード)|(?<=\w{4})(name|bezeichnung|nummer)$"
)


class Heading(NamedTuple):
    role: Role
    # Lower is surer: "preferred name" before "name", and that before "drug name".
    rank: tuple[int, int]

    @property
    def is_preferred(self) -> bool:
        return self.rank[0] == 0

    @property
    def is_qualified(self) -> bool:
        return self.rank[0] > 1


def plain(heading: str) -> str:
    """Without case, accents, or anything between the letters and digits."""
    letters = unicodedata.normalize("NFKD", heading.casefold()).replace("ı", "i")
    return "".join(filter(str.isalnum, letters))


_KNOWN = {
    plain(name) + ending: (role, order)
    for ending in ("s", "")
    for role, names in _NAMES.items()
    for order, name in enumerate(names.split())
}


def heads_terms(cell: str) -> bool:
    """Whether the first cell of a plain list is a heading, such as "Terms" or "Drug name"."""
    heading = read_heading(cell)
    if heading is None or heading.role != Role.TERM:
        return False
    return not heading.is_qualified or plain(cell).removesuffix("s").endswith(("name", "名称"))


def read_heading(heading: str) -> Heading | None:
    """The role that a heading of a few words gives its column, if we know one."""
    text = _CAMEL_CASE.sub(" ", re.sub(r"\(.*\)|（.*）", " ", heading)).casefold()
    text = unicodedata.normalize("NFKC", text.replace("\u0307", ""))
    if plain(text) not in _KNOWN:
        text = _JOINED_ENDING.sub(r" \g<0>", text)
    words = [plain(text)] if plain(text) in _KNOWN else list(map(plain, _WORD.findall(text)))
    found = dict(_KNOWN[word] for word in words if word in _KNOWN)
    if not found or len(words) > 4:
        return None
    if _PREFERRED.search(text) and (Role.TERM in found or "label" in words):
        return Heading(Role.TERM, (0, 0)) if Role.ID not in found else Heading(Role.ID, (2, 0))
    # The ID or type of something else, as in "category code" and "synonym type". OWL has classes.
    is_about_another = len(found.keys() & {Role.LABEL, Role.SYNONYM, Role.ID}) > 1
    if is_about_another and words not in (["class", "id"], ["alt", "label"], ["alt", "labels"]):
        return Heading(Role.REMARK, (2, 0))
    # The name in "category name" and "brand name" says least.
    order = (Role.REMARK, Role.SYNONYM, Role.ID, Role.LABEL, Role.DESCRIPTION, Role.TERM)
    role = min(found, key=order.index)
    return Heading(role, (1, found[role]) if len(words) == 1 else (2, 0))
