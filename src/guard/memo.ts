const MOST_CHARACTERS = 2_000_000;

/** Remembers what was worked out from a text, for the tool definitions that every session is given again. */
export class Memo<Value> {
  private readonly values = new Map<string, Value>();
  private characters = 0;

  get(text: string): Value | undefined {
    return this.values.get(text);
  }

  set(text: string, value: Value): Value {
    this.characters += text.length;
    if (this.characters > MOST_CHARACTERS) {
      this.values.clear();
      this.characters = text.length;
    }
    this.values.set(text, value);
    return value;
  }
}
