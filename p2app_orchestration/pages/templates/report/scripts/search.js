// The search. It matches whole words, so that "roche" does not find Rochester, nor "small cell" non-small cell.
const INDICATION = "indication_words";
const OWNER = "owner_words";
const DRUG_COLUMNS = ["drug", "drug_id", "drug_synonyms", "mechanisms", "modality"];

// Lower-case words between spaces. "MK-3475" and "mk3475" both give " mk 3475 ".
function wordsOf(text) {
  const plain = /[^ -~]/.test(text) ? text.normalize("NFKD").replace(/\p{M}/gu, "") : text;
  const joined = plain.toLowerCase().replace(/['’]s\b/g, "").replace(/\bnon[^\p{L}\p{N}|]+/gu, "non");
  return ` ${(joined.match(/\p{L}+|\p{N}+|\|/gu) ?? []).join(" ")} `;
}

// A number or a single letter belongs to the word before it, as in "type 2" and "hepatitis b".
function termsOf(query) {
  const digits = (_, numeral) => `phase ${numeral.length}`;
  const words = wordsOf(query.replaceAll("|", " ").replace(/\bphase (i{1,3})\b/gi, digits)).trim();
  return words ? words.split(/ (?!(?:\p{N}+|\p{L})(?: |$))/u) : [];
}

const searchedWords = once((name) => pairs.column(name).texts.map(wordsOf));

// Which of a column's distinct texts hold all the phrases, or null if none does.
function holders(name, phrases) {
  const texts = searchedWords(name);
  const passes = new Uint8Array(texts.length);
  for (let code = 0; code < texts.length; code++) passes[code] = phrases.every((phrase) => texts[code].includes(phrase));
  return passes.includes(1) ? { codes: pairs.column(name).codes, passes } : null;
}

const holdersAmong = (names, phrase) => names.map((name) => holders(name, [phrase])).filter(Boolean);

// The columns in which a term is found, of which a pair must pass one.
const placesOf = once((term) => {
  const ofIndications = holdersAmong([INDICATION], ` ${term} `);
  // "lung" means the disease, and not the Heart, Lung, and Blood Institute.
  const firms = ofIndications.length ? ["owner"] : [OWNER, "sponsors"];
  const found = [...ofIndications, ...holdersAmong([...DRUG_COLUMNS, ...firms, "phase"], ` ${term} `)];
  // A word that is nowhere whole may be the start of a drug or a disease.
  return found.length ? found : holdersAmong([INDICATION, ...DRUG_COLUMNS], ` ${term}`);
});

// The conditions that a query sets. Words that together name an indication are looked for only there.
function searchConditions(query) {
  const terms = termsOf(query);
  const ofIndications = terms.filter((term) => holders(INDICATION, [` ${term} `]));
  const together = ofIndications.length > 1 && holders(INDICATION, ofIndications.map((term) => ` ${term} `));
  if (!together) return terms.map((term) => placesOf(term));
  return [[together], ...terms.filter((term) => !ofIndications.includes(term)).map((term) => placesOf(term))];
}

// All the words of each indication or owner, by the code of its name.
const wordsByName = once((name) => {
  const [names, words, byCode] = [pairs.column(name), pairs.column(`${name}_words`), [""]];
  names.codes.forEach((code, row) => (byCode[code] = searchedWords(`${name}_words`)[words.codes[row]]));
  return byCode;
});

// For picking from a list of names: whether the name with a code has words that start like all of the query's.
function startsLike(name, query) {
  const terms = termsOf(query).map((term) => ` ${term}`);
  if (!terms.length) return () => true;
  const texts = pairs.names.includes(`${name}_words`) ? wordsByName(name) : searchedWords(name);
  return (code) => terms.every((term) => texts[code].includes(term));
}

// Splitting the registry's names into words takes a moment, so it is done before the first search.
function prepareSearch(names = [INDICATION, ...DRUG_COLUMNS, OWNER, "sponsors"]) {
  if (!names.length) return;
  setTimeout(() => {
    searchedWords(names[0]);
    prepareSearch(names.slice(1));
  }, 20);
}
