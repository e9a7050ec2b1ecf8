import { type Command, CommandHelp, Help } from '@oclif/core';

/** As in kubectl, the usage line does not list the flags. */
class ShortUsage extends CommandHelp {
  protected override defaultUsage(): string {
    const args = Object.values(this.command.args).filter((arg) => !arg.hidden);
    return [this.command.id, ...args.map((arg) => this.#spell(arg)), '[flags]'].join(' ');
  }

  #spell({ name, required, multiple }: Command.Arg.Any): string {
    const word = `${name.toUpperCase()}${multiple || this.command.strict === false ? '...' : ''}`;
    return required ? word : `[${word}]`;
  }
}

export class PluginHelp extends Help {
  protected override CommandHelpClass = ShortUsage;
}
