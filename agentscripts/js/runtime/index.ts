// Runs before every loop, and sets up what ../template/globals.d.ts declares.
// It is bundled apart from the loop, so it shares no module with it.

import { console } from "./console.ts";
import { missingModule, process } from "./node.ts";
import * as schedule from "./schedule.ts";
import * as timers from "./timers.ts";
import { compileLoop, tidyErrorStacks, tidyTrace } from "./trace.ts";
import { describeUncaught } from "./uncaught.ts";
import "./web.ts";

const parts = new Map<string, unknown>();

function load<Exports>(name: string): Exports {
  if (!parts.has(name)) parts.set(name, __rssrun.evaluate(`part ${name}`));
  return parts.get(name) as Exports;
}

function fireNextTimer(): boolean {
  return schedule.fireNextTimer() || (Boolean(process.exitCode) && process.exit());
}

function compileWholeLoop(): unknown {
  const loop = compileLoop() as () => Promise<void>;
  return () => loop().then(schedule.endLoop);
}

const services: Services = { ...schedule, fireNextTimer, compileLoop: compileWholeLoop, load, tidyTrace, describeUncaught, missingModule };
Object.assign(__rssrun, services);
Object.assign(globalThis, { console, process, self: globalThis, global: globalThis }, timers);
tidyErrorStacks();
