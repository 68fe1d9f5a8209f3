// Unicode's root collation, for the Latin, Greek and Cyrillic alphabets. npm has no
// implementation of a fitting size. An order that depends on another character throws.

import { languageOf, preferredTag } from "../intl/locale.ts";

const punctuation = "\t\n\v\f\r _-‐‒–—,;:!¡?¿.·'‘’‚‹›\"“”„«»()[]{}§¶@*/\\&#%‰†‡•";
const symbols = "`´^°©®←→↑↓+±÷×<=>¬|¦~−¤¢$£¥€";
const letters = "abcdefghiıjklmnŋopqrstuvwxyzþαβγδεζηθικλμνξοπρστυφχψωабвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя";
const bases = `${punctuation}${symbols}0123456789${letters}`;
const zero = bases.indexOf("0");

/** Accents in their order: acute, grave, breve, circumflex, caron, ring, diaeresis and so on. */
const accents = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335\u0309\u031b\u0323\u0326";

/** Letters that sort as others with an accent. */
const stroked: Record<string, string> = { ø: "o\u0338", Ø: "O\u0338", ł: "l\u0335", Ł: "L\u0335", đ: "d\u0335", Đ: "D\u0335" };

/** Characters that sort as a run of others, and differ from that in the manner of an accent, or else of case. */
const ligatures: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe" };
const variants: Record<string, string> = { "\u00a0": " ", "…": "...", ς: "σ" };

/** The bits of a weight at the level of case. */
const [ligatureForm, laterCase, variantForm] = [1, 2, 4];

/** The languages that keep the root order. */
const languages = /^(en|de|fr|it|nl|pt|ja|und)$/;

/** What a text is compared by: first its base characters, then their accents, and then their case. */
interface Key {
  /** A string is a character whose place is not known. */
  bases: (number | string)[];
  accents: number[];
  cases: number[];
}

function add(key: Key, base: number | string | undefined, accent: number, variant: number): void {
  if (base !== undefined) key.bases.push(base);
  key.accents.push(accent);
  key.cases.push(variant);
}

function addCharacter(key: Key, character: string, upperFirst: boolean): void {
  if (accents.includes(character)) return add(key, undefined, 1 + accents.indexOf(character), 0);
  const lower = character.toLowerCase().toUpperCase() === character ? character.toLowerCase() : character;
  const letterCase = (lower !== character) === upperFirst ? 0 : laterCase;
  const run = ligatures[lower] ?? variants[lower];
  if (!run) return add(key, bases.includes(lower) ? bases.indexOf(lower) : character, 0, letterCase);
  for (const [i, base] of [...run].entries()) {
    if (i > 0 && lower in ligatures) add(key, undefined, 1 + accents.length, 0);
    add(key, bases.indexOf(base), 0, letterCase + (lower in ligatures ? ligatureForm : variantForm));
  }
}

/** A number sorts by its count of digits first. */
function addNumber(key: Key, digits: string): void {
  const significant = digits.replace(/^0+(?=.)/, "");
  add(key, zero, 0, 0);
  key.bases.push(significant.length, ...Array.from(significant, Number));
}

function compareWeights(a: (number | string)[], b: (number | string)[]): number {
  for (let i = 0; i < a.length || i < b.length; i++) {
    if (a[i] === b[i]) continue;
    const unknown = [a[i], b[i]].find((weight) => typeof weight === "string");
    // Any letter or pictograph comes after the end of a text.
    if (unknown && (i < Math.min(a.length, b.length) || !/[\p{Lo}\p{Ll}\p{Lu}\p{So}]/u.test(unknown))) {
      throw new RangeError(`localeCompare and Intl.Collator do not know the order of ${JSON.stringify(unknown)}; compare with < instead`);
    }
    return (a[i] ?? -1) < (b[i] ?? -1) ? -1 : 1;
  }
  return 0;
}

const levelsOf: Record<string, (keyof Key)[]> = {
  base: ["bases"],
  accent: ["bases", "accents"],
  case: ["bases", "cases"],
  variant: ["bases", "accents", "cases"],
};

const maxRecentLength = 200_000;

export class Collator {
  readonly #options;
  /** Sorting compares each text many times. */
  readonly #recentKeys = new Map<string, Key>();
  #recentLength = 0;

  constructor(locales?: unknown, options: Intl.CollatorOptions = {}) {
    const locale = preferredTag(locales);
    if (!languages.test(languageOf(locale)) || /^fr-CA|-u-|posix/i.test(locale)) {
      throw new RangeError(`localeCompare and Intl.Collator do not support the locale "${locale}"`);
    }
    const { usage = "sort", collation = "default", sensitivity = "variant", caseFirst = "false" } = options;
    const supported = { usage: usage === "sort", collation: collation === "default", sensitivity: Object.hasOwn(levelsOf, sensitivity) };
    for (const [option, isSupported] of Object.entries(supported)) {
      if (!isSupported) throw new RangeError(`localeCompare and Intl.Collator do not support the ${option} "${Reflect.get(options, option)}"`);
    }
    const [ignorePunctuation, numeric] = [Boolean(options.ignorePunctuation), Boolean(options.numeric)];
    this.#options = { locale, usage, sensitivity, ignorePunctuation, collation, numeric, caseFirst };
  }

  readonly compare = (a: unknown, b: unknown): number => {
    const [first, second] = [this.#keyOf(`${a}`), this.#keyOf(`${b}`)];
    for (const level of levelsOf[this.#options.sensitivity]) {
      const order = compareWeights(first[level], second[level]);
      if (order !== 0) return order;
    }
    return 0;
  };

  resolvedOptions() {
    return { ...this.#options };
  }

  #keyOf(text: string): Key {
    let key = this.#recentKeys.get(text);
    if (key) return key;
    if (this.#recentLength > maxRecentLength) {
      this.#recentKeys.clear();
      this.#recentLength = 0;
    }
    this.#recentKeys.set(text, (key = this.#newKey(text)));
    this.#recentLength += text.length;
    return key;
  }

  #newKey(text: string): Key {
    const { numeric, ignorePunctuation, caseFirst, sensitivity } = this.#options;
    const decomposed = text
      .normalize("NFD")
      .replace(/[øØłŁđĐ]/g, (letter) => stroked[letter])
      .replace(/[иИ]\u0306/g, (shortI) => shortI.normalize()); // a letter of its own
    const key: Key = { bases: [], accents: [], cases: [] };
    for (const piece of numeric ? (decomposed.match(/\d+|./gsu) ?? []) : decomposed) {
      if (numeric && /\d/.test(piece)) addNumber(key, piece);
      else if (!ignorePunctuation || !punctuation.includes(variants[piece]?.[0] ?? piece)) addCharacter(key, piece, caseFirst === "upper");
    }
    if (sensitivity === "case") key.cases = key.cases.filter((_, i) => key.accents[i] === 0).map((weight) => weight & laterCase);
    return key;
  }
}
