import click


@click.command("devices")
def command() -> None:
    """List the sound inputs."""
    from hydrotone.stream.inputs.sources.device_list import input_devices

    devices = input_devices()
    if not devices:
        click.echo("No sound input was found. Is it plugged in, and may this user open it (Linux: the group audio)?")
        return
    width = max(len("Interface"), *(len(device.interface) for device in devices))
    click.echo(f"Number  Channels  Usual rate  {'Interface':{width}}  Name")
    for device in devices:
        figures = f"{device.index:6}  {device.channels:8}  {device.rate:10g}"
        click.echo(f"{figures}  {device.interface:{width}}  {device.name}")
    click.echo("Start one with `hydrotone run device:NAME`. Part of the name, or the number, is enough.")
