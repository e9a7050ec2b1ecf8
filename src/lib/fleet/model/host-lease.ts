import * as v from 'valibot';
import { pluginCommand } from '../../invocation.ts';
import { tryParseJson } from '../parse/schema.ts';
import { annotations } from './names.ts';
import type { Host, Metadata } from './objects.ts';

export const leaseLabel = 'oc-windows/lease';
export const recordAnnotation = 'oc-windows/record';
export const recordVersion = 1;

const undoSchema = v.variant('kind', [
  v.object({
    kind: v.literal('ignored-machine'),
    machine: v.string(),
    uid: v.string(),
    /** With the label on, the operator's queue was seen to be free of the Machine. */
    unqueued: v.optional(v.boolean()),
  }),
  v.object({ kind: v.literal('held-upgrade'), condition: v.string() }),
  v.object({ kind: v.literal('stopped-operator') }),
  v.object({ kind: v.literal('paused-health-check'), healthCheck: v.string(), nodeWasReady: v.boolean() }),
  v.object({
    kind: v.literal('cordoned-node'),
    node: v.string(),
    /** A new Node, which is not fit for pods until it has its version. */
    joining: v.optional(v.boolean()),
  }),
  v.object({
    kind: v.literal('stopped-services'),
    /** None for a reboot. */
    services: v.array(v.string()),
    nodeWasReady: v.boolean(),
    /** The host's, before it was told to reboot. */
    bootTime: v.optional(v.number()),
    bootId: v.optional(v.string()),
    /** Services are being removed, so there may be no way back. */
    removes: v.optional(v.boolean()),
    upgrade: v.optional(v.object({ from: v.string(), to: v.string(), daemonCommand: v.optional(v.string()) })),
  }),
  v.object({
    kind: v.literal('maintenance'),
    title: v.string(),
    /** The flags of `maintain` that name the work. */
    flags: v.array(v.string()),
    nodeWasReady: v.boolean(),
    /** Its task may be running on the host, or have ended with nobody told how. */
    running: v.boolean(),
    failure: v.optional(v.string()),
  }),
]);

/** Something that a run is about to do for a while, written down first so that anyone can undo it. */
export type Undo = v.InferOutput<typeof undoSchema>;

export const processSchema = v.object({ computer: v.string(), pid: v.number() });

const runSchema = v.object({
  id: v.string(),
  /** As the API server knows them. */
  user: v.string(),
  startedAt: v.number(),
  total: v.number(),
  done: v.number(),
  failed: v.array(v.string()),
  working: v.array(v.string()),
  waiting: v.number(),
  /** Absent until a host is done. */
  secondsLeft: v.optional(v.number()),
});

/** How far a command has got with all its hosts. */
export type RunProgress = v.InferOutput<typeof runSchema>;

const recordSchema = v.object({
  version: v.literal(recordVersion),
  host: v.string(),
  /** The command that was running, such as `configure`. */
  command: v.string(),
  /** A join or a removal is not finished by undoing its pauses. This outlives a `repair` that takes the Lease over. */
  errand: v.optional(v.object({ command: v.picklist(['configure', 'deconfigure']), username: v.optional(v.string()) })),
  /** The change that it was making. */
  change: v.optional(v.string()),
  /** Lets a later run on the same computer see at once that this one has died. */
  process: processSchema,
  /** Every script of the run carries it, so that a successor can have the host refuse them. */
  token: v.optional(v.pipe(v.string(), v.hexadecimal())),
  /** The tokens of earlier runs. Absent once those runs can change nothing more. */
  superseded: v.optional(v.array(v.pipe(v.string(), v.hexadecimal()))),
  undo: v.array(undoSchema),
  /** As of the last renewal. */
  run: v.optional(runSchema),
});

export type LeaseRecord = v.InferOutput<typeof recordSchema>;

/** A run's claim on one host: a Lease in the operator's namespace. */
export interface HostLease extends Metadata {
  holder: string;
  acquiredAt: number;
  expiresAt: number;
  /** Absent when a later release of the plugin wrote it, or it is damaged. */
  record?: LeaseRecord;
  /** Expired, or its process is known to be gone. */
  abandoned: boolean;
}

export function parseRecord(text: string | undefined): LeaseRecord | undefined {
  return tryParseJson(recordSchema, text);
}

/** Named after what stays the same while a host gains or loses its Node. */
export function leaseName({ machine, entry, name }: Host): string {
  return `oc-windows-${(machine?.name ?? entry?.address ?? name).toLowerCase().replace(/[^a-z0-9.-]|\.$/g, '-')}`
    .slice(0, 253)
    .replace(/[.-]+$/, '');
}

/** Undoing alone would not leave a whole node. */
export function isHalfBuilt(record: LeaseRecord | undefined, host?: Host): boolean {
  const lacksVersion = host?.node !== undefined && !(annotations.version in host.node.annotations);
  const isUnderWay = (undo: Undo): boolean | undefined =>
    (undo.kind === 'stopped-services' && undo.removes) ||
    (undo.kind === 'cordoned-node' && undo.joining) ||
    (lacksVersion && ['ignored-machine', 'stopped-operator'].includes(undo.kind));
  return record !== undefined && (record.errand !== undefined || record.undo.some(isUnderWay));
}

/** The command that finishes what a run on the host called `name` has left. */
export function finishingCommand(name: string, record: LeaseRecord | undefined, host?: Host): string {
  const maintenance = maintenanceIn(record?.undo);
  if (maintenance && host) return pluginCommand('maintain', name, ...maintenance.flags);
  const { command, username } = record?.errand ?? { command: 'reconfigure' };
  return isHalfBuilt(record, host)
    ? pluginCommand(command, name, ...(username === undefined ? [] : ['--username', username]))
    : pluginCommand('repair', '--only', 'operator');
}

export function describeUndo(undo: Undo): string {
  switch (undo.kind) {
    case 'ignored-machine':
      return `Machine ${undo.machine} is labelled for the operator to ignore`;
    case 'held-upgrade':
      return 'OLM is told not to upgrade the operator';
    case 'stopped-operator':
      return 'the operator is scaled to 0';
    case 'paused-health-check':
      return `MachineHealthCheck ${undo.healthCheck} is paused`;
    case 'cordoned-node':
      return `Node ${undo.node} is cordoned`;
    case 'stopped-services':
      return undo.services.length > 0
        ? `services may be stopped: ${undo.services.join(', ')}`
        : 'the host may be rebooting';
    case 'maintenance':
      return undo.running ? `${undo.title} may still be running` : `the node is not checked after ${undo.title}`;
  }
}

export type Maintenance = Extract<Undo, { kind: 'maintenance' }>;

export function maintenanceIn(undos: readonly Undo[] = []): Maintenance | undefined {
  return undos.find((undo) => undo.kind === 'maintenance');
}

export function stoppedServices(undos: readonly Undo[]): string[] {
  return undos.flatMap((undo) => (undo.kind === 'stopped-services' ? undo.services : []));
}
