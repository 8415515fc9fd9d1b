const input = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const chips = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".chip")]);

/**
 * Without case, spaces and marks, so that "rx6600xt" finds "RX 6600 XT".
 * @param {string} text
 * @returns {string}
 */
function plain(text) {
  return text.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** @returns {void} */
function filter() {
  const words = input.value.replace(/\((tm|r)\)|graphics|series|laptop|gpu/gi, " ").split(/\s+/).map(plain).filter(Boolean);
  for (const chip of chips) {
    const { arch = "", maker = "", series = "" } = chip.dataset;
    /** @type {(name: string) => boolean} */
    const matches = (name) => words.every((word) => `${plain(maker)} ${plain(name)}`.includes(word));
    const cards = [...chip.querySelectorAll(".cards span")];
    const found = cards.filter((card) => card.classList.toggle("match", words.length > 0 && matches(card.textContent ?? "")));
    const reported = [...chip.querySelectorAll("bdi")].map((card) => card.textContent ?? "");
    chip.hidden = found.length === 0 && ![arch, ...series.split("|"), ...reported].some(matches);
  }
  const shown = chips.filter((chip) => !chip.hidden).length;
  document.getElementById("count")?.replaceChildren(`${shown} of ${chips.length} archs`);
  document.getElementById("nothing")?.toggleAttribute("hidden", shown > 0);
  document.getElementById("testers")?.toggleAttribute("hidden", words.length > 0);
}

/**
 * An address that ends in #6600 opens with that search.
 * @returns {void}
 */
function followAddress() {
  input.value = [...new URLSearchParams(location.hash.slice(1)).keys()].join(" ");
  filter();
}

input.addEventListener("input", filter);
addEventListener("hashchange", followAddress);
followAddress();
