import type { Computer } from './computer.ts';

export interface Update {
  kb: string;
  title: string;
  /** The id of its WSUS classification. */
  category: string;
  needsReboot?: boolean;
  /** It is offered only once this one is installed. */
  after?: string;
  isDriver?: boolean;
  isOptional?: boolean;
  /** It must be installed alone. */
  isExclusive?: boolean;
  /** The HRESULT with which its download or its install fails. */
  downloadError?: number;
  installError?: number;
  /** The boot takes it out again. */
  rollsBack?: boolean;
  state?: 'downloaded' | 'waiting for a reboot' | 'installed';
}

/** An OperationResultCode, and an HRESULT. */
interface Result {
  code: number;
  error: number;
  reboot?: boolean;
}

const REBOOT_REQUIRED = 'SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\WindowsUpdate\\Auto Update\\RebootRequired';
const NOT_DOWNLOADED = 0x80246007;
const INSTALL_NOT_ALLOWED = 0x80240016;
const EXCLUSIVE_INSTALL_CONFLICT = 0x80240019;

const resultOf = (error?: number): Result =>
  error === undefined ? { code: 2, error: 0 } : { code: 4, error: error | 0 };

/** The Windows Update Agent, and what its server offers. `powershell/updates.ps1` is its COM interface. */
export class UpdateAgent {
  offered: Update[] = [];
  /** The HRESULT with which a search fails. */
  searchError?: number;
  /** An install does not end before this does. */
  gate?: Promise<unknown>;
  /** Something else is installing. */
  busy = false;
  readonly #computer: Computer;

  constructor(computer: Computer) {
    this.#computer = computer;
  }

  search(): { error: number; updates: Update[] } {
    const isInstalled = (kb?: string): boolean =>
      this.offered.some((each) => each.kb === kb && each.state === 'installed');
    const updates = this.offered.filter(({ state, after }) => state !== 'installed' && (!after || isInstalled(after)));
    return { error: (this.searchError ?? 0) | 0, updates };
  }

  isBusy(): boolean {
    return this.busy;
  }

  rebootRequired(): boolean {
    return REBOOT_REQUIRED in this.#computer.traits.registry;
  }

  download(...titles: string[]): Result[] {
    return this.#named(titles).map((update) => {
      this.#computer.journal.record({ type: 'update-downloaded', kb: update.kb });
      if (update.downloadError === undefined) update.state ??= 'downloaded';
      return resultOf(update.downloadError);
    });
  }

  async install(...titles: string[]): Promise<Result[]> {
    const updates = this.#named(titles);
    if (this.rebootRequired()) return updates.map(() => resultOf(INSTALL_NOT_ALLOWED));
    if (updates.length > 1 && updates.some(({ isExclusive }) => isExclusive))
      return updates.map(() => resultOf(EXCLUSIVE_INSTALL_CONFLICT));
    for (const { kb } of updates) this.#computer.journal.record({ type: 'update-installing', kb });
    await this.gate;
    return updates.map((update) => {
      const error = update.state === 'downloaded' ? update.installError : NOT_DOWNLOADED;
      if (error !== undefined) return resultOf(error);
      update.state = update.needsReboot ? 'waiting for a reboot' : 'installed';
      if (update.needsReboot) this.#computer.traits.registry[REBOOT_REQUIRED] = {};
      return { ...resultOf(), reboot: update.needsReboot };
    });
  }

  boot(): void {
    for (const update of this.offered)
      if (update.state === 'waiting for a reboot') update.state = update.rollsBack ? 'downloaded' : 'installed';
  }

  #named(titles: string[]): Update[] {
    return titles.flatMap((title) => this.offered.filter((update) => update.title === title));
  }
}
