// Writes the pages that are made from the plugin itself. With --check, it fails if one is stale instead.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildIfNeeded, installIfNeeded, root } from './project.js';

await installIfNeeded();
await buildIfNeeded();

const { commands } = JSON.parse(readFileSync(join(root, 'oclif.manifest.json'), 'utf8'));
const { checks } = JSON.parse(
  execFileSync(process.execPath, [join(root, 'bin/oc-windows.js'), 'diagnose', '--list', '-o', 'json']),
);
const cell = (text) => text.replaceAll('|', '\\|');
const table = (headers, rows) =>
  [headers, headers.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');
const groups = {
  GLOBAL: 'Flags of every command',
  HOST: 'Host flags',
  'MANY HOSTS': 'Flags for many hosts',
  DRAIN: 'Drain flags',
};

const flagRow = ({ name, char, type, helpValue, options, summary, default: usual }) => [
  `\`${char ? `-${char}, ` : ''}--${name}${type === 'option' ? ` ${helpValue ?? options.join('|')}` : ''}\``,
  summary,
  type === 'option' && usual !== undefined ? `\`${usual}\`` : '',
];
const flagTable = (flags) => table(['Flag', 'Meaning', 'Default'], flags.map(flagRow));
const shownFlags = (command) => Object.values(command.flags).filter(({ hidden }) => !hidden);
const hasFlag = (flags, flag) => flags.some((other) => flagRow(other).join() === flagRow(flag).join());

/** A group's table has the flags that most of the commands with such flags share, word for word. */
function flagsOfGroup(group) {
  const uses = Object.values(commands)
    .map((command) => shownFlags(command).filter(({ helpGroup }) => helpGroup === group))
    .filter((flags) => flags.length > 0);
  const usual = uses.flat().filter((flag) => uses.filter((flags) => hasFlag(flags, flag)).length > uses.length / 2);
  return [...new Map(usual.map((flag) => [flag.name, flag])).values()];
}

/** A command links to a group only if it takes all of the group's table. It lists its other flags itself. */
function commandSection({ id, summary, description, examples, flags }) {
  const all = shownFlags({ flags });
  const whole = Object.keys(groups).filter((group) => flagsOfGroup(group).every((flag) => hasFlag(all, flag)));
  const linked = whole.flatMap(flagsOfGroup);
  const own = all.filter((flag) => !hasFlag(linked, flag));
  const shared = whole.filter((group) => group !== 'GLOBAL');
  const links = shared.map(
    (group) => `[${groups[group].toLowerCase()}](#${groups[group].toLowerCase().replaceAll(' ', '-')})`,
  );
  return [
    `## ${id.replace(':', ' ')}`,
    [`${summary}.`, description].filter(Boolean).join(' '),
    ['```sh', ...examples.map((example) => example.replaceAll('<%= config.bin %>', 'oc windows')), '```'].join('\n'),
    own.length > 0 && flagTable(own),
    links.length > 0 && `Also: ${links.join(', ')}.`,
  ];
}

function commandsPage() {
  return [
    '# Commands',
    '`npm run docs` makes this page from the help. NAME is a Machine, a Node, an address or a `windows-instances` entry, in any letter case.',
    ...Object.values(commands).flatMap(commandSection),
    ...Object.entries(groups).flatMap(([group, title]) => [`## ${title}`, flagTable(flagsOfGroup(group))]),
  ];
}

function findingsPage() {
  return [
    '# Findings',
    '`npm run docs` makes this page from the checks. The ids are stable. `status` has those seen in `api`, and `diagnose` has all but those seen in `upgrade`, which are for [`preflight --upgrade`](upgrades.md). The severity is the usual one: a state that is normal for a while is information until it has lasted too long. [Diagnosing](diagnosing.md) explains how to read a finding.',
    table(
      ['Id', 'Severity', 'Seen in', 'When'],
      checks.map(({ id, severity, seenIn, when }) => [`\`${id}\``, severity, seenIn.join(', '), when]),
    ),
  ];
}

/** No command prints the catalogue, and Node 20 cannot import TypeScript. */
async function importSource(path) {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [join(root, 'src/lib', path)],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** An entry's `{configMap}` becomes CONFIG_MAP, as a placeholder is written in the help. */
function causeText(cause) {
  return cause
    .replace(/[\\*<]/g, '\\$&')
    .replace(/\{(\w+)\}/g, (_, name) => name.replace(/[A-Z]/g, '_$&').toUpperCase());
}

function releasesText({ since, fixedIn = [], fixedBy }) {
  const fixes = [...fixedIn, ...(fixedBy ? [fixedBy] : [])];
  return [since && `From ${since}.`, fixes.length > 0 && `Fixed in ${fixes.join(', ')}.`].filter(Boolean).join(' ');
}

/** Names the project, and its thread or file. */
function sourceLink(source) {
  const { hostname, pathname } = new URL(source);
  if (hostname !== 'github.com') return `[${hostname}](${source})`;
  const [, owner, repository, kind, ...rest] = pathname.split('/');
  const part = ['issues', 'pull'].includes(kind) ? `#${rest[0]}` : rest.length > 0 ? `, ${rest.at(-1)}` : '';
  return `[${owner}/${repository}${part}](${source})`;
}

async function knownErrorsPage() {
  const { signatures } = await importSource('checks/signatures/index.ts');
  const { nodeBugs, trafficBugs } = await importSource('checks/release-bugs.ts');
  const bugRows = (id, bugs) =>
    bugs.map((bug) => [`\`${bug.name}\``, `\`${id}\``, releasesText(bug), sourceLink(bug.source)]);
  const row = (entry) => [`\`${entry.name}\``, causeText(entry.cause), releasesText(entry), sourceLink(entry.source)];
  return [
    '# Known errors',
    `\`npm run docs\` makes this page from the ${signatures.length} entries of [the catalogue](diagnosing.md#known-errors). Each stands under the id of its finding. Its name is \`knownError.name\` in JSON, and words such as HOST stand for what \`diagnose\` fills in.`,
    "The credit for each error text goes to its source. The causes are [model-written](testing.md#what-the-diagnosis-rests-on), and are not the sources' words. Release numbers are the operator's, with one fix for each stream that got it. An empty cell does not mean that no release has a fix.",
    ...checks.flatMap(({ id }) => {
      const entries = signatures.filter(({ finding }) => finding === id);
      return entries.length > 0 ? [`## ${id}`, table(['Name', 'Cause', 'Releases', 'Source'], entries.map(row))] : [];
    }),
    '## Bugs that write no error',
    "These are told from the operator's release and the cluster's objects.",
    table(
      ['Name', 'Finding', 'Releases', 'Source'],
      [...bugRows('operator/known-bug', nodeBugs), ...bugRows('network/known-bug', trafficBugs)],
    ),
  ];
}

const pages = {
  commands: commandsPage(),
  findings: findingsPage(),
  'known-errors': await knownErrorsPage(),
};
for (const [name, blocks] of Object.entries(pages)) {
  const [path, text] = [join(root, 'docs', `${name}.md`), `${blocks.filter(Boolean).join('\n\n')}\n`];
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (readFileSync(path, 'utf8') !== text) {
    console.error(`error: docs/${name}.md is stale\n  Run \`npm run docs\` and commit it.`);
    process.exitCode = 1;
  }
}
