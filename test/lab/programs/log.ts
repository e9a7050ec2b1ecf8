import { appendFileSync } from 'node:fs';
import type { Disk } from '../windows/disk.ts';

/** Lines in klog's format, to stderr until a file is opened. */
export class Log {
  #sink: (text: string) => void;
  #last = '';
  readonly #pid: number;

  constructor(pid: number, stderr: (text: string) => void = () => undefined) {
    this.#pid = pid;
    this.#sink = stderr;
  }

  open(disk: Disk, path: string): void {
    disk.requireFolderOf(path);
    const file = disk.real(path);
    appendFileSync(file, '');
    this.#sink = (text) => {
      try {
        appendFileSync(file, text);
      } catch {
        // A program goes on when its log's folder is taken away.
      }
    };
  }

  raw(text: string): void {
    this.#sink(text);
  }

  info(message: string): void {
    this.#line('I', message);
  }

  error(message: string): void {
    this.#line('E', message);
  }

  /** The lab retries far more often than the real programs, so a repeat is left out. */
  #line(severity: string, message: string): void {
    if (message === this.#last) return;
    this.#last = message;
    const now = new Date().toISOString();
    const time = `${now.slice(5, 7)}${now.slice(8, 10)} ${now.slice(11, 23)}000`;
    this.#sink(`${severity}${time} ${String(this.#pid).padStart(7)} main.go:1] ${message}\n`);
  }
}
