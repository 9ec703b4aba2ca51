import argparse

from biaslearn.cli._run_options import add_plugin_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help="the method's name")
    add_plugin_option(parser)


def run(args: argparse.Namespace) -> int:
    from biaslearn import methods, plugins

    plugins.use_plugins(args.plugin)
    method = methods.get(args.method)

    from biaslearn.methods.contract.checks import has_both_kernels, run_checks

    failed = False
    for check, failure in run_checks(method):
        print(f"FAILED  {check}: {failure}" if failure else f"ok      {check}", flush=True)
        failed |= bool(failure)
    if not has_both_kernels():
        print("The fused kernel cannot be used here, so it was not compared with pure JAX.")
    return int(failed)
