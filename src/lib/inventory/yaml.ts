import { isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseAllDocuments } from 'yaml';
import { Inventory, type Variables } from './ansible.ts';
import { badLine, type Listed } from './server.ts';

interface Field {
  key: string;
  value: unknown;
  line: number;
}

const mostFields = 1_000_000;

/** A `windows-instances` ConfigMap, an Ansible inventory or a list, as YAML or JSON. */
export function readYaml(text: string): Listed[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  let visited = 0;
  // The failsafe schema keeps `010` and `no` as they were typed.
  return parseAllDocuments(text, { lineCounter, schema: 'failsafe', uniqueKeys: false, prettyErrors: false }).flatMap(
    (document) => {
      const [error] = document.errors;
      if (error)
        throw badLine(
          lineAt(error.pos[0]),
          `this is not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`,
        );
      const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
      const textOf = (node: unknown): string | undefined => {
        const scalar = resolved(node);
        if (!isScalar(scalar)) return undefined;
        return typeof scalar.value === 'string' ? scalar.value.replace(/^(~|null)$/, '') : '';
      };
      const fieldsOf = (node: unknown, depth = 0): Field[] => {
        const map = resolved(node);
        if (depth > 50 || (visited += isMap(map) ? map.items.length + 1 : 1) > mostFields)
          throw badLine(undefined, 'its aliases repeat without end');
        if (isSeq(map))
          return map.items.flatMap((item) =>
            textOf(item) === undefined
              ? fieldsOf(item, depth + 1)
              : { key: textOf(item) ?? '', value: undefined, line: lineAt((item as Node).range?.[0]) },
          );
        const fields = isMap(map)
          ? map.items.map(({ key, value }) => ({
              key: textOf(key) ?? '',
              value,
              line: lineAt((key as Node).range?.[0]),
            }))
          : [];
        return [
          ...fields.filter(({ key }) => key === '<<').flatMap(({ value }) => fieldsOf(value, depth + 1)),
          ...fields.filter(({ key }) => key !== '<<'),
        ];
      };
      const variablesOf = (node: unknown): Variables =>
        Object.fromEntries(
          fieldsOf(node).flatMap(({ key, value }) => (textOf(value) ? [[key, textOf(value) ?? '']] : [])),
        );
      const field = (node: unknown, name: string): unknown =>
        fieldsOf(node).findLast(({ key }) => key.toLowerCase() === name)?.value;

      const top = document.contents;
      if (isSeq(top))
        return top.items.map((item) => ({
          address: textOf(item) ?? textOf(field(item, 'address')) ?? '',
          username: textOf(field(item, 'username')),
          line: lineAt(item.range[0]),
        }));
      const kind = textOf(field(top, 'kind'));
      if (kind !== undefined) {
        if (kind.toLowerCase() !== 'configmap')
          throw badLine(lineAt(top?.range[0]), 'this is a Kubernetes object, and not a ConfigMap');
        return fieldsOf(field(top, 'data')).map(({ key, value, line }) => {
          const username = /^\s*username\s*=\s*(.*?)\s*$/is.exec(textOf(value) ?? '')?.[1];
          if (username === undefined) throw badLine(line, 'the value of an entry must be username=USER');
          return { address: key, username, line };
        });
      }
      const inventory = new Inventory();
      const readGroup = ({ key, value, line }: Field, depth: number): void => {
        const name = key.toLowerCase();
        const stray = fieldsOf(value).find((each) => !/^(hosts|vars|children)$/i.test(each.key));
        if (stray || textOf(value) || depth > 50)
          throw badLine(stray?.line ?? line, 'a group may have only hosts, vars and children');
        inventory.addVariables(name, variablesOf(field(value, 'vars')));
        const hosts = field(value, 'hosts');
        for (const host of textOf(hosts) ? [{ key: textOf(hosts) ?? '', value: undefined, line }] : fieldsOf(hosts))
          inventory.addHosts(name, host.key, variablesOf(host.value), host.line);
        for (const child of fieldsOf(field(value, 'children'))) {
          inventory.group(name).children.add(child.key.toLowerCase());
          readGroup(child, depth + 1);
        }
      };
      for (const group of fieldsOf(top)) readGroup(group, 0);
      return inventory.servers();
    },
  );
}
