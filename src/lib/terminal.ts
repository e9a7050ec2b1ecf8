/** All that a command may do with its user. Each method removes control characters from the text it is given. */
export interface Terminal {
  /** Whether a question can be asked: stdin and stderr are both terminals. */
  readonly interactive: boolean;
  /** Colours a piece of text for `print` or `table`, where stdout shows colour. */
  readonly style: Style;
  /** Writes a result to stdout, and ends the line. */
  print(text: string): void;
  /** Writes to stdout, and does not end the line. */
  write(text: string): void;
  /** Writes a JSON or YAML document to stdout. */
  printData(value: unknown, format: 'json' | 'yaml'): void;
  /** Writes a line to stderr. */
  note(text: string): void;
  warn(text: string): void;
  /** Only the first warning on each subject is written. */
  warnOnce(subject: string, text: string): void;
  /** Writes a line to stderr when `-v` is at least `level`. */
  debug(level: number, text: string): void;
  /** Asks a yes-or-no question, which defaults to no. Only when `interactive`. `signal` takes it back. */
  confirm(question: string, signal?: AbortSignal): Promise<boolean>;
  ask(question: string): Promise<string>;
  choose(question: string, choices: readonly string[]): Promise<string>;
  /** Shows a piece of work on stderr: one redrawn line on a terminal, plain lines elsewhere. */
  begin(title: string): Task;
}

export type Style = Record<'red' | 'yellow' | 'green' | 'bold' | 'dim', (text: string) => string>;

export interface Progress {
  /** Says what the work is doing, or waiting for, now. */
  detail(text: string): void;
  /** Shows bytes so far, of how many, and the rate. */
  bytes(done: number, total: number): void;
}

/** A piece of work that ends as a line with its title and the time it took. */
export interface Task extends Progress {
  /** Takes its line off a terminal for a while, so that forty hosts that wait do not hide the two at work. */
  fold?(folded: boolean): void;
  succeed(): void;
  fail(how?: 'failed' | 'interrupted'): void;
}
