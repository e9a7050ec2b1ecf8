import type { HostRow, Report } from '../../checks/report.ts';
import { describeProgress, describeTimeLeft, type Run } from '../../fleet/model/runs.ts';
import { pluginCommand } from '../../invocation.ts';
import type { Style, Terminal } from '../../terminal.ts';
import { shortDuration } from '../../units.ts';
import { faultBlocks } from './findings-view.ts';
import { type Output, printDocument } from './formats.ts';
import { oneLine } from './printable.ts';
import { table } from './table.ts';
import { lastLine, skippedBlock } from './unchecked-view.ts';

export interface View {
  output?: Output;
  noHeaders?: boolean;
  now: number;
}

const none = '<none>';

export async function printReport(terminal: Terminal, report: Report, view: View): Promise<void> {
  if (await printDocument(terminal, report, view.output)) return;
  if (view.output === 'name') {
    for (const { node, machine, name } of report.hosts)
      terminal.print(node ? `node/${node}` : machine ? `machine.machine.openshift.io/${machine}` : name);
    return;
  }
  const text = reportText(report, terminal.style, view);
  if (text) terminal.print(text);
}

export function reportText(report: Report, style: Style, view: View): string {
  const rows = report.hosts.length > 0 ? hostTable(report.hosts, style, view) : undefined;
  // Without headers, the output is for a script that reads rows.
  if (view.noHeaders) return rows ?? '';
  const blocks = [
    operatorLine(report, style),
    rows ?? (report.unusedFiles ? 'The files have no Windows Node or Machine.' : 'No Windows hosts found.'),
    ...report.runs.map((run) => runBlock(run, view.now)),
    ...faultBlocks(report, style, view.output === 'wide'),
    skippedBlock(report, style),
    lastLine(report, style),
  ];
  return blocks.filter(Boolean).join('\n\n');
}

function operatorLine({ operator, findings, skipped }: Report, style: Style): string {
  if (!operator)
    return `Operator: ${findings.some(({ id }) => id === 'operator/not-installed') ? style.red('not installed') : 'unknown'}`;
  const isUnknown = skipped.some(({ id }) => id === 'operator/not-ready');
  const state = operator.ready ? style.green('ready') : isUnknown ? 'state unknown' : style.red('not ready');
  return `Operator: ${operator.version ?? 'version unknown'}, ${state}, in ${operator.namespace}`;
}

function runBlock(run: Run, now: number): string {
  const { command, user, holder, startedAt, state, secondsLeft } = run;
  const began = `${user} began it ${shortDuration(now - Date.parse(startedAt))} ago, as ${holder}`;
  const lines =
    state === 'Running'
      ? [`Running: ${command}, ${describeProgress(run)}${describeTimeLeft(secondsLeft)}`, began]
      : [
          `Cut off: ${command}, ${describeProgress(run)}`,
          began,
          `Run it again to go on. To give it up: ${pluginCommand('repair', '--only', 'operator')}`,
        ];
  return lines.map(oneLine).join('\n  ');
}

function hostTable(hosts: readonly HostRow[], style: Style, { output, noHeaders, now }: View): string {
  const wide = output === 'wide';
  const headers = ['name', 'state', 'source', 'address', 'version', 'age'];
  if (wide) headers.push('machine', 'kubelet', 'os-image', 'kernel-version');
  const rows = hosts.map((host) =>
    [
      host.name,
      style[host.state === 'Ready' ? 'green' : 'red'](host.state) + (host.cordoned ? ',SchedulingDisabled' : ''),
      host.source,
      host.address,
      host.version,
      host.createdAt && shortDuration(Math.floor((now - Date.parse(host.createdAt)) / 1000) * 1000),
      ...(wide ? [host.machine, host.kubeletVersion, host.osImage, host.kernelVersion] : []),
    ].map((cell) => cell ?? none),
  );
  return table(headers, rows, { noHeaders });
}
