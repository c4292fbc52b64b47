"""Runs a plugin's step as a workflow would, with no workflow."""

from wloop.api import StepContext


def run_step(engine, name, unit, **arguments):
    """What it did, or else why its guard refuses."""
    step = engine.providers.registry.steps[name]
    context = StepContext(
        host=engine.providers.host("step", name),
        unit=unit,
        reading=engine.providers.read(unit),
        arguments=step.arguments(**arguments),
        workflow="tidy",
    )
    return step.guard(context) or step.run(context)
