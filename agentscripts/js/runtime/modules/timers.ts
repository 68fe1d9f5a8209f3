// The sleep of node:timers/promises.

export function setTimeout<Value = void>(delay?: number, value?: Value, options?: object): Promise<Value> {
  if (options) return Promise.reject(new TypeError("setTimeout of node:timers/promises takes no options in a loop"));
  return new Promise((resolve) => Reflect.get(globalThis, "setTimeout")(resolve, delay, value));
}

export default { setTimeout };
