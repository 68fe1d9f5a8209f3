// Where the token is kept: for all of the browser's tabs, or for this one.

// Servers under one origin differ by their path.
const key = `rssrun.token ${location.pathname.replace(/index\.html$/, "")}`;

export const token = {
  get: () => sessionStorage.getItem(key) ?? localStorage.getItem(key),

  /** @type {(value: string, everyTab: boolean) => void} */
  set(value, everyTab) {
    sessionStorage.removeItem(key);
    (everyTab ? localStorage : sessionStorage).setItem(key, value.trim());
  },

  forget() {
    sessionStorage.removeItem(key);
    localStorage.removeItem(key);
  },

  /** @param {() => void} listener is called when another tab signs in or out */
  onChange(listener) {
    addEventListener("storage", (event) => event.key === key && listener());
  },
};
