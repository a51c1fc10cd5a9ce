//! The template, deployed with `sam deploy` to MiniStack with IAM enforced.

mod stack;

use shortfuse_tests::{Client, journey::Deployment};

use stack::Stack;

#[tokio::test(flavor = "multi_thread")]
async fn the_deployed_stack_serves_the_journey() {
    let stack = Stack::deploy("shortfuse", &[]).await;
    let deployment = Deployment {
        admin: Client::new(stack.api("ApiUrl")).with_token(&stack.admin_key().await),
        visitor: Client::new(stack.api("ShortUrl")),
    };
    stack.explaining(deployment.links()).await;
    stack.explaining(deployment.accounts()).await;

    // Shows that the emulator does enforce the roles: without one of its policies, a function fails.
    stack.python(DETACH_POLICIES, &stack.output("ManageFunctionName")).await;
    deployment.admin.get("/v1/links").await.problem(503, "unavailable");
}

const DETACH_POLICIES: &str = "
iam = boto3.client('iam')
role = boto3.client('lambda').get_function(FunctionName=argument)['Configuration']['Role'].split('/')[-1]
for policy in iam.list_role_policies(RoleName=role)['PolicyNames']:
    iam.delete_role_policy(RoleName=role, PolicyName=policy)
";
