// The page's entry: signing in and out, and following the address.

import { explain, post } from "./api.js";
import { Shell } from "./shell.js";
import { signInForm } from "./signin.js";
import { fill } from "./text.js";
import { token } from "./token.js";

/** @type {Shell | undefined} */
let shell;

/** @param {string} [problem] */
function askForToken(problem) {
  shell?.close();
  shell = undefined;
  document.title = "rssrun";
  fill(document.body, signInForm(problem, route));
  document.getElementById("token")?.focus();
}

/** @param {string} [problem] */
function signOut(problem) {
  token.forget();
  askForToken(problem);
}

/** Takes a token, or a code that is good for one, out of the address, and returns what is left. */
async function takeCredentials() {
  // A token may hold a +, which is no space here.
  const address = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const [given, code] = [address.get("token"), address.get("code")];
  if (given === null && code === null) return address;
  address.delete("token");
  address.delete("code");
  history.replaceState(null, "", location.pathname + (address.size ? `#${address}` : ""));
  token.set(given ?? (await post("sign-in", { code })).token, true);
  shell?.close();
  shell = undefined;
  return address;
}

async function route() {
  let address = new URLSearchParams();
  try {
    address = await takeCredentials();
  } catch (error) {
    if (!token.get()) return askForToken(explain(error)); // or else a used link opens the page as any other does
  }
  if (!token.get()) return askForToken();
  if (/[^ -~]/.test(token.get() ?? "")) return signOut("That token has a character that no token has.");
  if (!shell) {
    shell = new Shell(() => {
      sessionStorage.clear(); // unsent texts
      signOut();
    });
    fill(document.body, shell.element);
  }
  shell.show(address);
}

addEventListener("hashchange", route);
addEventListener("unauthorized", () => signOut("The server does not know that token."));
token.onChange(() => {
  askForToken();
  void route();
});
void route();
