import { meta } from '../healthy-cluster.ts';

export const cases = {
  'operator/key-rotation-unfinished': [true, false].map((abandoned) => (c) => {
    c.key.rotation = { fingerprint: 'SHA256:new', inSecret: true };
    const record = { host: 'cloud-private-key', command: 'rotate-key', undo: [] };
    c.leases.push({ ...meta('oc-windows-cloud-private-key'), holder: 'kim', abandoned, record });
  }),
};
