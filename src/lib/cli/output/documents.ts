import { Document, visit } from 'yaml';
import { unprintable } from './printable.ts';

/** A JSON or YAML document. Unprintable characters are escaped, so that a script still gets the exact value. */
export function formatDocument(value: unknown, format: 'json' | 'yaml'): string {
  const text = format === 'json' ? JSON.stringify(value, null, 2) : toYaml(value);
  return text.replace(unprintable, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function toYaml(value: unknown): string {
  // Kubernetes tools read YAML 1.1, where a bare `no` is not a string.
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value !== 'string') return;
      // kubectl cannot read a block whose text begins with a tab.
      if (scalar.value.search(unprintable) >= 0 || /^\s/.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, indentSeq: false, doubleQuotedMinMultiLineLength: Infinity })
    .replace(/\n$/, '');
}
