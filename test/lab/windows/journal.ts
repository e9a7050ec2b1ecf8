import { EventEmitter } from 'node:events';
import type { Happening, JournalEntry } from './host.ts';

export class Journal {
  readonly entries: JournalEntry[] = [];
  readonly events = new EventEmitter();

  record(happening: Happening): void {
    const entry = { at: Date.now(), ...happening };
    this.entries.push(entry);
    this.events.emit(entry.type, entry);
    this.events.emit('entry', entry);
  }
}
