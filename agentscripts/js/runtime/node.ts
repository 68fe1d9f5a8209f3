// What packages look for of Node.js. None of it describes the host.

import { placeholderKeys } from "./keys.ts";
import { performance, queueMicrotask } from "./timers.ts";

function exit(code: number | string | undefined = process.exitCode): never {
  const failed = Number(code ?? 0) !== 0;
  if (failed) __rssrun.log(`the loop exited with code ${code}\n`);
  return __rssrun.exit(failed);
}

const log = {
  isTTY: false,
  write(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
    __rssrun.log(typeof chunk === "string" ? chunk : __rssrun.decode(chunk));
    const written = rest.at(-1);
    if (typeof written === "function") queueMicrotask(() => written());
    return true;
  },
};

const nanoseconds = () => BigInt(Math.round(performance.now() * 1e6));

function hrtime([seconds, rest] = [0, 0]): [number, number] {
  const passed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
  return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
}

/** No signal or other event of a process ever reaches a loop. */
function listen(this: unknown): unknown {
  return this;
}

export const process = {
  env: { ...placeholderKeys } as Record<string, string | undefined>,
  argv: ["rssrun", "loop"],
  // Packages take a version of Node.js, here or in `versions`, as a promise of its modules.
  version: "",
  versions: {},
  platform: "wasi",
  arch: "wasm32",
  pid: 1,
  exitCode: undefined as number | string | undefined,
  exit,
  stdout: log,
  stderr: log,
  cwd: () => "/",
  uptime: () => performance.now() / 1000,
  hrtime: Object.assign(hrtime, { bigint: nanoseconds }),
  nextTick: (callback: (...args: unknown[]) => void, ...args: unknown[]) => queueMicrotask(() => callback(...args)),
  emitWarning: (warning: unknown) => __rssrun.log(`Warning: ${warning}\n`),
  on: listen,
  once: listen,
  off: listen,
  removeListener: listen,
};

/** Returns something that can be imported from and extended, and that throws at any other use. */
export function missingModule(name: string): unknown {
  function refuse(): never {
    throw new Error(`${name} is not available: a loop has no Node.js modules`);
  }
  const members: ProxyHandler<object> = {
    get(_, key) {
      if (key === "prototype") return refuse.prototype;
      if (key === Symbol.toPrimitive || key === Symbol.iterator) return refuse;
      if (typeof key === "symbol" || key === "then" || key === "__esModule") return undefined;
      return ["call", "apply", "bind"].includes(key) ? Reflect.get(refuse, key) : missingModule(`${name}.${key}`);
    },
  };
  // The bundler's imports inherit from a module's prototype.
  return new Proxy(refuse, { ...members, getPrototypeOf: () => new Proxy({}, members) });
}
