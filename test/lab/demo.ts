import { withLab } from './session.ts';

const COMMANDS = ['oc windows status', 'oc windows configure win-a --yes --accept-new-host-keys', 'oc windows status'];

await withLab({ scenario: 'new-machine' }, async (attach) => {
  for (const command of COMMANDS) {
    console.log(`\n$ ${command}`);
    const status = await attach(command.split(' '));
    if (status !== 0) return status;
  }
  return 0;
});
