// Follows a script as the Go loop does.

import { emit, main, waitForInput } from "rssrun";

for (;;) {
  const answer = main.ask();
  console.log("answered");
  if (answer.text === "question") {
    waitForInput();
    main.append("go on");
  } else if (answer.tool_calls.length > 0) {
    main.dispatch();
  } else {
    break;
  }
  emit("mix", `${Math.random()} ${Date.now()} ${main.read().length}`);
}
