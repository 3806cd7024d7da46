"""Runs Arize Phoenix without its gRPC port, which it would open on every interface."""

import sys

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_closed(self):
    pass


GrpcServer.__aenter__ = stay_closed
sys.argv = ["phoenix", "serve"]
main()
