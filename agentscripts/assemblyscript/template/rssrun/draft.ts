import { Json } from "./json";

/** A message to put on a thread. */
export class Draft {
  private constructor(readonly json: Json) {}

  static user(text: string): Draft {
    return new Draft(Json.object().set("role", "user").set("text", text));
  }

  static assistant(text: string): Draft {
    return new Draft(Json.object().set("role", "assistant").set("text", text));
  }

  /** The message at index, in `splice` or `branch`. Unless it is the assistant's, it may get a new text. */
  static keep(index: i32, text: string | null = null): Draft {
    return new Draft(Json.object().set("copy", index).set("text", text));
  }
}
