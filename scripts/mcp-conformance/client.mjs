// Plays a user of the rssrun binary in one scenario: has a scripted model call each
// of the server's tools, logs in when rssrun says to, and accepts what the server asks.
// It speaks neither MCP nor OAuth. The browser is curl, since the suite needs no consent.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const maxLogins = 3;
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "home-"));
const options = {
  cwd: mkdtempSync(join(tmpdir(), "workspace-")),
  env: { ...process.env, RSSRUN_HOME: home, BROWSER: "curl --silent --location", TERM: "dumb" },
  encoding: "utf8",
};

function execute(program, args) {
  const { status, stdout, stderr } = spawnSync(program, args, options);
  console.error(stdout + stderr);
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

// onTerminal runs a shell command where rssrun may ask questions. It says yes, and keeps each field's default.
async function onTerminal(command) {
  const terminal = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], options);
  let line = "";
  terminal.stdout.on("data", (text) => {
    process.stderr.write(text);
    line = (line + text).split("\n").at(-1);
    if (!line.endsWith(": ")) return;
    terminal.stdin.write(line.includes("[y]") ? "y\n" : "\n");
    line = "";
  });
  const [status] = await once(terminal, "close");
  if (status !== 0) process.exit(status ?? 1);
}

// afterLogins repeats an attempt until what it prints no longer names the login command.
let logins = 0;
async function afterLogins(attempt) {
  for (;;) {
    const shown = await attempt();
    if (!shown.includes("rssrun mcp login")) return shown;
    if (++logins > maxLogins) process.exit(1);
    execute(process.env.RSSRUN, ["mcp", "login", "suite"]);
  }
}

function configure(url) {
  const oauth = {
    client_id: given.client_id,
    client_secret: given.client_secret,
    client_credentials: process.env.MCP_CONFORMANCE_SCENARIO.includes("client-credentials"),
    client_metadata_url: "https://conformance-test.local/client-metadata.json", // a name that the suite expects, and nobody fetches
  };
  writeFileSync(join(home, "mcp.json"), JSON.stringify({ mcpServers: { suite: { url, oauth } } }));
  writeFileSync(join(home, "config.toml"), 'mcp_config = ["mcp.json"]\n');
}

function scriptCalls(tools) {
  const calls = given.toolCalls?.map((call) => ({ ...call, name: `mcp__suite__${call.name}` })) ??
    tools.map((name) => ({ name, arguments: name.endsWith("add_numbers") ? { a: 5, b: 3 } : {} }));
  const turns = calls.map((call) => `[[turn]]\n[[turn.call]]\nname = "${call.name}"\narguments = ${JSON.stringify(JSON.stringify(call.arguments))}\n`);
  writeFileSync(join(home, "script.toml"), `${turns.join("")}[[turn]]\ntext = "Done."\n`);
}

configure(process.argv.at(-1));
const server = JSON.parse(await afterLogins(() => execute(process.env.RSSRUN, ["mcp", "list", "--json"])));
if (server.state !== "ready") process.exit(1);
if (server.tools.length > 0) {
  scriptCalls(server.tools);
  await afterLogins(async () => {
    await onTerminal('"$RSSRUN" run --provider script --script "$RSSRUN_HOME/script.toml" -p "Call the tools"');
    return execute(process.env.RSSRUN, ["show", "last", "--json"]);
  });
}
