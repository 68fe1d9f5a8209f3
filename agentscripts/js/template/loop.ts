import { context, main, tryFinish } from "rssrun";

const { workspace, instructions } = context();
const system = `You are a careful coding agent working in ${workspace}.
Use the tools to do the task, then say briefly what you did.

${instructions}`;

for (;;) {
  await main.run({ system }); // asks the model and runs its calls, until it has no more
  tryFinish(); // ends the run, unless a hook of the user's sends the model back to work
}
