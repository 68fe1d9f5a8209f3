// Keeps its history as the input says. The model answers each request with the digest of what it was sent.
import { context } from "rssrun";

const { style, turns } = context().input;

function digest(messages) {
  let sum = 0;
  for (const { role, content, tool_calls = [], tool_call_id = "" } of messages) {
    const text = role + (content ?? "") + tool_call_id + tool_calls.map((call) => call.id + call.function.arguments).join("");
    for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) % 1000003;
  }
  return `${sum}`;
}

const pick = (count) => Math.floor(Math.random() * count);
const filler = (size = 400) => Array.from({ length: size / 8 }, () => `${pick(1e7)}`).join(" ");
const user = () => ({ role: "user", content: filler() });

/** Returns the answer, with the results of its calls. */
async function round(messages) {
  const tools = [{ type: "function", function: { name: "look" } }];
  const body = JSON.stringify({ messages, tools });
  const reply = await (await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body })).json();
  if (reply.error) throw new Error(reply.error.message);
  const { message } = reply.choices[0];
  if (message.content !== digest(messages)) throw new Error(`the model did not get ${body}`);
  const results = (message.tool_calls ?? []).map(({ id }) => ({ role: "tool", tool_call_id: id, content: filler() }));
  return [message, ...(results.length > 0 ? results : [user()])];
}

// A history is a list of rounds, so that no edit parts a call from its result.
const grow = async (rounds, sent = rounds) => rounds.push(await round(sent.flat()));
const withText = (messages, content) => [...messages.slice(0, -1), { ...messages.at(-1), content }];
const invented = (id = `made_${pick(1e9)}`) => [
  { role: "assistant", content: null, tool_calls: [{ id, type: "function", function: { name: "look", arguments: "{}" } }] },
  { role: "tool", tool_call_id: id, content: filler() },
];
const edits = [
  (rounds) => rounds,
  (rounds) => rounds.slice(0, 1 + pick(rounds.length)),
  (rounds) => rounds.toSpliced(1 + pick(rounds.length), 1),
  (rounds) => rounds.toSpliced(1 + pick(rounds.length), 0, invented()),
  (rounds, at = pick(rounds.length)) => rounds.with(at, withText(rounds[at], filler(pick(2) ? 16 : 4000))),
  (rounds) => [rounds[0], ...rounds.slice(1).reverse()],
];

const histories = [[[user()]]];
const [appended, trimmed, reminded, masked, trunk] = Array.from({ length: 5 }, () => [[user()]]);
const branches = [];
const styles = {
  // Five conversations take turns, each kept in one of the usual ways.
  async steady(turn) {
    await grow(appended);
    await grow(trimmed, [trimmed[0], ...trimmed.slice(1).slice(-20)]);
    await grow(reminded, [...reminded, [user()]]);
    await grow(masked, masked.map((each, i) => (i < masked.length - 3 ? withText(each, "(dropped)") : each)));
    await grow(turn < 3 ? trunk : (branches[turn % 2] ??= [...trunk]));
  },
  async random() {
    const edited = Array.from({ length: 1 + pick(3) }, () => [...edits[pick(edits.length)](histories.at(-1 - pick(Math.min(histories.length, 4))))]);
    histories.push(...edited);
    await Promise.all(edited.map((rounds) => grow(rounds)));
  },
};
for (let turn = 0; turn < turns; turn++) await styles[style](turn);
