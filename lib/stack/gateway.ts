import { Stack, Token } from "aws-cdk-lib";
import * as apigateway from "aws-cdk-lib/aws-apigateway";
import { ARecord, RecordTarget } from "aws-cdk-lib/aws-route53";
import { ApiGatewayDomain } from "aws-cdk-lib/aws-route53-targets";
import { Construct } from "constructs";
import {
  FUNCTION_BY_PATH_SEGMENT,
  FUNCTIONS_WITH_SUBPATHS,
  type FunctionName,
} from "../../shared/topology.ts";
import { acknowledge } from "./acknowledge.ts";
import { createLogGroup, type Deployment } from "./deployment.ts";
import type { Functions } from "./functions.ts";
import { addGatewayErrors } from "./gateway-errors.ts";
import type { CustomDomain } from "./props.ts";

const STAGE_NAME = "v1";

/** The route, not the path as called: callers put keys and target URLs in places where they do not belong. */
const ACCESS_LOG_FIELDS = {
  requestId: "$context.requestId",
  time: "$context.requestTime",
  sourceIp: "$context.identity.sourceIp",
  method: "$context.httpMethod",
  route: "$context.resourcePath",
  status: "$context.status",
  durationMs: "$context.responseLatency",
  gatewayError: "$context.error.responseType",
};

/** A REST API, because an HTTP API joins repeated headers and re-encodes bodies that it takes for text. */
export class Gateway extends Construct {
  readonly restApi: apigateway.RestApi;
  /** Without a trailing slash. */
  readonly url: string;
  /** The same, but made without the stage: that waits for the functions, so they cannot refer to it. */
  readonly urlForFunctions: string;
  /** What a custom domain's DNS record points at. */
  readonly domainTarget: string | undefined;

  constructor(scope: Construct, id: string, deployment: Deployment, functions: Functions) {
    super(scope, id);
    this.restApi = new apigateway.RestApi(this, "RestApi", {
      restApiName: deployment.name,
      description: "Duecall",
      endpointTypes: [apigateway.EndpointType.REGIONAL],
      binaryMediaTypes: ["*/*"],
      // The logging role is one setting for all APIs in the region, and would replace whatever is there.
      cloudWatchRole: false,
      deployOptions: {
        stageName: STAGE_NAME,
        throttlingRateLimit: deployment.apiThrottle?.requestsPerSecond,
        throttlingBurstLimit: deployment.apiThrottle?.burst,
        ...(deployment.apiAccessLogs && {
          accessLogDestination: new apigateway.LogGroupLogDestination(createLogGroup(this, deployment)),
          accessLogFormat: apigateway.AccessLogFormat.custom(JSON.stringify(ACCESS_LOG_FIELDS)),
        }),
      },
    });
    // CDK's own output would stand beside ApiUrl and differ from it.
    this.restApi.node.tryRemoveChild("Endpoint");
    this.addRoutes(functions);
    addGatewayErrors(this.restApi);

    const domain = deployment.customDomain && this.addDomain(deployment.customDomain);
    this.domainTarget = domain?.domainNameAliasDomainName;
    this.url = domain ? `https://${domain.domainName}` : this.restApi.url.replace(/\/$/, "");
    const { region, urlSuffix } = Stack.of(this);
    const stageUrl = `https://${this.restApi.restApiId}.execute-api.${region}.${urlSuffix}/${STAGE_NAME}`;
    this.urlForFunctions = domain ? this.url : stageUrl;

    acknowledge(this.restApi, {
      APIG2: "The functions validate requests, and /schedule takes any body.",
      APIG3:
        "A firewall is the operator's choice. Its stock rules would refuse the bodies that callers schedule.",
      APIG4: "The functions check Duecall's own API keys.",
      APIG6: "Execution logs can hold headers, and with them API keys and the secrets of targets.",
      COG4: "Callers have API keys, not Cognito accounts.",
      ...(!deployment.apiAccessLogs && {
        APIG1: "Access logs need an account-wide role, so they wait for the prop apiAccessLogs.",
      }),
    });
  }

  private addRoutes(functions: Functions): void {
    const route = (resource: apigateway.IResource, name: FunctionName): void => {
      // One permission per function, not two per route: a function's policy holds only 20 KB.
      const integration = new apigateway.LambdaIntegration(functions[name], {
        scopePermissionToMethod: false,
      });
      resource.addMethod("ANY", integration);
    };
    const { root } = this.restApi;
    route(root, "api");
    route(root.addResource("{proxy+}"), "api");
    for (const [segment, name] of Object.entries(FUNCTION_BY_PATH_SEGMENT)) {
      const resource = root.addResource(segment);
      route(resource, name);
      if (FUNCTIONS_WITH_SUBPATHS.includes(name)) route(resource.addResource("{proxy+}"), name);
    }
  }

  private addDomain({ domainName: given, certificate, hostedZone }: CustomDomain): apigateway.DomainName {
    const domainName = Token.isUnresolved(given) ? given : given.toLowerCase();
    const domain = this.restApi.addDomainName("Domain", {
      domainName,
      certificate,
      endpointType: apigateway.EndpointType.REGIONAL,
      securityPolicy: apigateway.SecurityPolicy.TLS_1_2,
    });
    if (hostedZone) {
      new ARecord(this, "DomainRecord", {
        zone: hostedZone,
        recordName: `${domainName}.`,
        target: RecordTarget.fromAlias(new ApiGatewayDomain(domain)),
      });
    }
    return domain;
  }
}
