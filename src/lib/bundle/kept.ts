import { endpointsName } from '../fleet/desired/metrics-endpoints.ts';
import { hostKeysName } from '../fleet/model/host-key-pins.ts';
import { leaseLabel } from '../fleet/model/host-lease.ts';
import { labels, operatorName } from '../fleet/model/names.ts';
import { relayLabel } from '../fleet/model/relay.ts';
import { servicesPrefix } from '../fleet/operator/describe.ts';
import { instancesName } from '../fleet/parse/config-maps.ts';
import { eventFields, type Fields, merged, only, podFields, whole } from '../fleet/parse/fields.ts';
import { wantedKinds } from './must-gather.ts';
import { labelOf, type SavedObject } from './objects.ts';

/** Enough to tell the later of two copies. */
const identity: Fields = { ...whole('apiVersion', 'kind'), metadata: whole('name', 'namespace', 'resourceVersion') };
const labelled = merged(identity, { metadata: whole('labels', 'creationTimestamp') });
/** `--pod` may ask about any pod in the files, and reads its command. */
const pod = merged(identity, podFields, { spec: { containers: whole('command'), initContainers: whole('command') } });
const event = merged(identity, eventFields, {
  ...whole('regarding', 'note', 'deprecatedSource', 'deprecatedCount'),
  ...whole('deprecatedFirstTimestamp', 'deprecatedLastTimestamp'),
});

/** By kind, the fields that the checks read, or `true` for all. The kinds that are not here have few objects. */
const rules: Readonly<Record<string, (object: SavedObject, name: string) => Fields | true>> = {
  Pod: (object) => labelOf(object, 'name') === operatorName || labelOf(object, relayLabel) !== undefined || pod,
  Event: () => event,
  Node: (object) => labelOf(object, labels.os) === 'windows' || labelled,
  ConfigMap: (_, name) =>
    name === instancesName || name === hostKeysName || name.startsWith(servicesPrefix) || labelled,
  Deployment: (_, name) => name === operatorName || labelled,
  ClusterServiceVersion: (object) => !labelOf(object, 'olm.copiedFrom') || labelled,
  Endpoints: (_, name) => name === endpointsName || labelled,
  Lease: (object) => labelOf(object, leaseLabel) !== undefined || labelled,
};

/** What the checks use of a saved object. Undefined for a kind that none reads. */
export function keptOf(object: SavedObject): SavedObject | undefined {
  if (!wantedKinds.has(object.kind)) return undefined;
  return only(rules[object.kind]?.(object, object.metadata.name) ?? true, object) as SavedObject;
}
