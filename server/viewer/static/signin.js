// The form that asks for a token.

import { el } from "./text.js";
import { token } from "./token.js";

/** @type {(problem: string | undefined, signedIn: () => void) => HTMLFormElement} */
export function signInForm(problem, signedIn) {
  const input = el("input", { type: "password", id: "token", required: true, autocomplete: "current-password" });
  const stay = el("input", { type: "checkbox", checked: true });
  const form = el(
    "form",
    "sign-in",
    el("h1", {}, "rssrun"),
    el("label", { htmlFor: "token" }, "Token"),
    input,
    el("p", "quiet", "The one in RSSRUN_TOKEN, or that rssrun serve printed. For rssrun ui, open the file that it names instead."),
    el("label", "check", stay, "Stay signed in on this browser"),
    problem && el("p", { className: "problem", role: "alert" }, problem),
    el("button", "primary", "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value, stay.checked);
    signedIn();
  };
  return form;
}
