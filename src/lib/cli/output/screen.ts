import type { Writable } from 'node:stream';
import type { createLogUpdate } from 'log-update';
import { printable } from './printable.ts';

export type Output = Writable & { isTTY?: boolean };

const frameMs = 100;

/** Shares one screen between lines that stay, lines that are redrawn below them, and a prompt. */
export class Screen {
  readonly #stderr: Output;
  readonly #liveLines = new Set<() => string>();
  #redraw?: ReturnType<typeof createLogUpdate>;
  #timer?: NodeJS.Timeout;
  #lastPrompt: Promise<unknown> = Promise.resolve();
  /** What was written while a prompt is open. */
  #held?: [Output, string][];

  constructor(stderr: Output) {
    this.#stderr = stderr;
  }

  writeLine(output: Output, text: string): void {
    if (this.#held) {
      this.#held.push([output, text]);
      return;
    }
    this.#redraw?.clear();
    output.write(`${printable(text)}\n`);
  }

  /** Keeps redrawing a line until the function that this returns is called. */
  showLive(line: () => string): () => void {
    this.#liveLines.add(line);
    this.#timer ??= setInterval(() => void this.#draw(), frameMs).unref();
    return () => {
      this.#liveLines.delete(line);
      if (this.#liveLines.size === 0) this.clearLive();
    };
  }

  clearLive(): void {
    this.#liveLines.clear();
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#redraw?.clear();
  }

  /** Gives the screen to one prompt at a time. */
  lend<T>(prompt: () => Promise<T>): Promise<T> {
    const answer = this.#lastPrompt.then(async () => {
      const held: [Output, string][] = (this.#held = []);
      this.#redraw?.clear();
      try {
        return await prompt();
      } finally {
        this.#held = undefined;
        for (const [output, text] of held) this.writeLine(output, text);
      }
    });
    this.#lastPrompt = answer.catch(() => undefined);
    return answer;
  }

  async #draw(): Promise<void> {
    const { createLogUpdate } = await import('log-update');
    if (this.#held || this.#liveLines.size === 0) return;
    // A hidden cursor would stay hidden after a kill.
    this.#redraw ??= createLogUpdate(this.#stderr, { showCursor: true });
    this.#redraw(
      printable(
        [...this.#liveLines]
          .map((line) => line())
          .filter(Boolean)
          .join('\n'),
      ),
    );
  }
}
