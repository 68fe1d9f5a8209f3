import { Result } from "./bridge";
import { Draft } from "./draft";
import { providerCall, threadAppend, threadMeasure, threadNew, threadRead, threadSplice, toolAnswer, toolDispatch } from "./wire";
import { Answer, Call, Message, Options, Size, ToolResult } from "./wire";

/** Names a conversation. The host holds its messages. */
export class Thread {
  constructor(readonly name: string) {}

  /** Sends the thread to the model and appends the answer. */
  ask(options: Options = new Options()): Result<Answer> {
    return providerCall(this.name, options);
  }

  /** Runs the given calls, or else all unanswered ones, and appends their results. */
  dispatch(calls: Call[] | null = null): Result<ToolResult[]> {
    const ids = calls ? calls.map<string>((call) => call.id) : null;
    return toolDispatch(this.name, { calls: ids }).map<ToolResult[]>((reply) => reply.results);
  }

  /** Gives a call its result, in place of the host. */
  answer(call: Call, content: string): Result<ToolResult> {
    return toolAnswer(this.name, { id: call.id, content }).map<ToolResult>((reply) => reply.result);
  }

  /** Answers a call with an error, in place of the host. */
  refuse(call: Call, code: string, message: string): Result<ToolResult> {
    return toolAnswer(this.name, { id: call.id, error: { code, message } }).map<ToolResult>((reply) => reply.result);
  }

  /** Starts a side conversation, which can keep messages of this one. */
  branch(messages: Draft[]): Result<Thread> {
    return threadNew(this.name, { messages }).map<Thread>((reply) => new Thread(reply.thread));
  }

  /** Adds messages, and returns the new length. Calls that are still unanswered are not executed. */
  append(messages: Draft[]): Result<i32> {
    return threadAppend(this.name, { messages }).map<i32>((reply) => reply.length);
  }

  /** Replaces the messages from start up to end, and returns the new length. Every call must keep its result. */
  splice(start: i32, end: i32, messages: Draft[]): Result<i32> {
    return threadSplice(this.name, { start, end, messages }).map<i32>((reply) => reply.length);
  }

  /** Returns the messages from start up to end. */
  read(start: i32 = 0, end: i32 = i32.MAX_VALUE): Result<Message[]> {
    return threadRead(this.name, { start, end }).map<Message[]>((reply) => reply.messages);
  }

  /** Returns every message, without its text or its calls' arguments. */
  outline(): Result<Message[]> {
    return threadRead(this.name, { content: false }).map<Message[]>((reply) => reply.messages);
  }

  length(): Result<i32> {
    return threadRead(this.name, { end: 0 }).map<i32>((reply) => reply.length);
  }

  /** Estimates the thread's next request. */
  measure(): Result<Size> {
    return threadMeasure(this.name);
  }
}

/** Starts with the conversation so far and the prompt. */
export const MAIN = new Thread("main");
