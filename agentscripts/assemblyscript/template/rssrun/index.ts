// The SDK for agent loops written in AssemblyScript. A loop is the top level of
// its entry file: reaching the end completes the run with the last answer on MAIN.

export * from "./bridge";
export * from "./child";
export * from "./draft";
export * from "./file";
export * from "./json";
export * from "./run";
export * from "./thread";
export * from "./tool";
export * from "./wait";
export * from "./wire";
