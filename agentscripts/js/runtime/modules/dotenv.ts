// dotenv, for an agent that loads its key with it. The host has the key, and a loop's source never holds .env.

export function config(): { parsed: Record<string, string> } {
  __rssrun.log("rssrun: dotenv loads nothing in a loop; pass settings with --input\n");
  return { parsed: {} };
}

export default { config };
