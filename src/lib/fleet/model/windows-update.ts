import * as v from 'valibot';
import { UsageError } from '../../errors.ts';
import { tryParseJson } from '../parse/schema.ts';

/** WSUS's classifications. Their ids are the same in every language. */
const categoryIds = {
  security: '0fa1201d-4330-4fa8-8ae9-b877473b6441',
  critical: 'e6cf1350-c01b-414d-a61f-263d14d133b4',
  rollups: '28bc880e-0592-4cbf-8f95-c79b17911d5f',
  updates: 'cd5ffd1e-e932-4e3a-bf74-18bf0b1bbd83',
  definitions: 'e0789628-ce08-4437-be74-2495b842f43b',
  drivers: 'ebfc1fc5-71a4-4f7b-9aca-3b9a503104a0',
  'feature-packs': 'b54e7d24-7add-428f-8b75-90a396fa584f',
  'service-packs': '68c5b0a3-d1a6-4553-ae49-01d3a7827828',
  tools: 'b4832bd8-e735-4761-8daf-37f882276dab',
};
/** Another Windows Server, on which the node's images would not run. It can share a KB number with a monthly update. */
const upgrades = '3689bdc8-b205-4af4-8d4a-a63924c5e9d5';

/** An update must pass each list that is not empty. */
export interface UpdateFilter {
  /** Numbers, without the KB. */
  kbs: string[];
  categories: string[];
  excludedKbs: string[];
  /** Categories. */
  never: string[];
}

export function updateFilter(
  kbs: readonly string[],
  categories: readonly string[],
  excludedKbs: readonly string[] = [],
): UpdateFilter {
  const distinct = (words: string[]): string[] => [...new Set(words)].sort();
  const filter = {
    kbs: distinct(kbs.map((word) => kbNumber('--kb', word))),
    categories: distinct(categories.map(categoryId)),
    excludedKbs: distinct(excludedKbs.map((word) => kbNumber('--exclude-kb', word))),
    // New definitions come several times a day, so every host would always lack one, and be drained for it.
    never: [upgrades, ...(kbs.length + categories.length === 0 ? [categoryIds.definitions] : [])],
  };
  const both = filter.kbs.find((kb) => filter.excludedKbs.includes(kb));
  if (both !== undefined) throw new UsageError(`KB${both} is given to both --kb and --exclude-kb`);
  return filter;
}

function kbNumber(flag: string, word: string): string {
  const [, number] = /^(?:kb[ -]?)?(\d{6,8})$/i.exec(word) ?? [];
  if (number === undefined) throw new UsageError(`${flag} takes an article's number, such as KB5012637, not "${word}"`);
  return number;
}

/** Also as WSUS and Ansible spell it: `Security Updates`, `UpdateRollups`. */
function categoryId(word: string): string {
  const stem = (name: string): string =>
    name
      .toLowerCase()
      .replace(/[^a-z]/g, '')
      .replace(/^update(?=r)|(?<=.)updates?$/, '')
      .replace(/s$/, '');
  const found = Object.entries(categoryIds).find(([name]) => stem(name) === stem(word));
  if (found) return found[1];
  if (stem(word) === 'upgrade')
    throw new UsageError('an upgrade to another Windows Server is never installed', {
      hints: ["A node's images must fit its build. Add new nodes of that build, and take the old ones out."],
    });
  throw new UsageError(`--category does not know "${word}"`, {
    hints: [`It takes ${Object.keys(categoryIds).join(', ')}.`],
  });
}

const updateSchema = v.object({
  id: v.string(),
  title: v.string(),
  kbs: v.array(v.string()),
  isDownloaded: v.boolean(),
});

/** `isPartial` is set when the agent says that the list may be incomplete. */
export const searchSchema = v.object({ updates: v.array(updateSchema), isPartial: v.boolean() });

const roundSchema = v.object({
  installed: v.array(updateSchema),
  failures: v.array(v.string()),
  /** It did nothing, as an earlier install is waiting for a reboot. */
  rebootFirst: v.boolean(),
  rebootRequired: v.boolean(),
  isPartial: v.boolean(),
});

export type UpdateSearch = v.InferOutput<typeof searchSchema>;
export type UpdateRound = v.InferOutput<typeof roundSchema>;

export function parseRound(report: string | null): UpdateRound | undefined {
  return tryParseJson(roundSchema, report ?? undefined);
}

const adviceByCode: [RegExp, string][] = [
  [
    /0x(8024402C|80072EE7|80072EE2|80072EFD|80240438|8024401C|80244022)/,
    "The host cannot reach its update server. Check its WSUS policy, its DNS, and the proxy in 'netsh winhttp show proxy'.",
  ],
  [/0x80070422/, 'The service wuauserv is disabled on the host. Set it to Manual.'],
  [/0x8024002E/, 'A policy forbids the host to use Windows Update. Give it a WSUS server, or lift the policy.'],
  [/0x80070070/, 'The disk is full. Free some space on C:.'],
  [
    /0x80240016|another installation/,
    'Another installation is running, or is waiting for a reboot. Run the command again later.',
  ],
  [/0x80072F8F/, "The host does not trust its update server. Check its clock and the server's certificate."],
  [
    /0x(80073712|800F0831|800F081F)/,
    "Windows' component store is damaged. Run: DISM /Online /Cleanup-Image /RestoreHealth",
  ],
];

export function updateAdvice(failure: string): string {
  const known = adviceByCode.find(([code]) => code.test(failure));
  return (
    known?.[1] ?? "The host says more in C:\\Windows\\Logs\\CBS\\CBS.log, and in the log from 'Get-WindowsUpdateLog'."
  );
}

/** An update's title names its article, in every language. */
export function exclusionAdvice(failures: readonly string[]): string[] {
  const kbs = [...new Set(failures.join(' ').match(/\bKB\d{6,8}\b/g))];
  return kbs.length > 0 ? [`To go on without ${kbs.length > 1 ? 'them' : 'it'}, add --exclude-kb ${kbs.join()}`] : [];
}
